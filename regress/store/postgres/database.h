// This file runs transactions on one connection. Every failure is an EnvironmentError with its cause and
// remedy.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "regress/store/postgres/address.h"
#include "regress/store/postgres/connection.h"
#include "regress/store/postgres/values.h"

namespace pawl::store {

class Watchdog;

// A statement may take any time while the server shows signs of life, and fails once it shows none.
class Database {
 public:
  explicit Database(Address address);
  ~Database();

  [[nodiscard]] const Address& address() const { return address_; }
  // Frees the space of deleted rows for new ones. A vacuum cannot be part of a transaction.
  void vacuum(const std::string& table);

 private:
  friend class Transaction;
  template <typename Statement>
  auto watched(Statement statement);
  std::vector<ResultRow> execute(const std::string& sql, const Fields& parameters);

  Address address_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Watchdog> watchdog_;
};

// A reader sees one moment of the store. A writer sees what was committed before each statement.
enum class Access { read, write };

// A Transaction rolls back unless it is committed. No setting or lock outlives it, so it works through a
// connection pooler.
class Transaction {
 public:
  Transaction(Database& database, Access access);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  template <typename... Values>
  std::vector<ResultRow> query(const std::string& sql, const Values&... values) {
    Fields parameters;
    (parameters.push_back(encode(values)), ...);
    return database_.execute(sql, parameters);
  }

  // See Connection::copy_in and Connection::copy_out.
  std::int64_t copy_in(const std::string& sql, const CopySource& source);
  std::int64_t copy_out(const std::string& sql, const CopySink& sink);
  // Fills `target`, a table with its columns, by COPY, which is the cheapest way in. Calls `add_rows` for
  // each number below `count`. The server stores the first rows while the rest are made.
  void copy_rows(const std::string& target, std::size_t count,
                 const std::function<void(std::size_t, CopyRows&)>& add_rows);

  // Lifts the limits that a server sets for ordinary statements, for work on whole tables.
  void allow_long_work();
  // Waits for an advisory lock, which is held to the end of the transaction.
  void lock(int key);
  void commit();

 private:
  Database& database_;
  bool committed_ = false;
};

// Returns whether the server takes connections yet. Throws if the server listens and never answers.
[[nodiscard]] bool is_ready(const Address& address);

}  // namespace pawl::store
