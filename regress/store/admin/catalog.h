// This file reads the schema's present tables and sequences from the server's catalogue.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace pawl::store {

class Transaction;

struct ColumnLayout {
  std::string name;
  std::string type;
  bool operator==(const ColumnLayout&) const = default;
};

struct TableLayout {
  std::string name;
  std::vector<ColumnLayout> columns;
  bool operator==(const TableLayout&) const = default;

  // These give quoted names for SQL: `"pawl"."runs"`, and `"id", "digest", …`.
  [[nodiscard]] std::string path(std::string_view schema = "pawl") const;
  [[nodiscard]] std::string column_list() const;
};

// Maps each sequence to the last number that it gave out. A sequence that gave none is left out.
using Sequences = std::map<std::string, std::int64_t>;

// Returns the tables that hold data, each after the tables that it refers to.
[[nodiscard]] std::vector<TableLayout> read_tables(Transaction& transaction);
[[nodiscard]] Sequences read_sequences(Transaction& transaction);
// A rollback undoes this change. A sequence that the schema lacks is passed over.
void set_sequences(Transaction& transaction, const Sequences& sequences);

// `mode` is one of PostgreSQL's lock modes, such as "ACCESS SHARE".
void lock_tables(Transaction& transaction, const std::vector<TableLayout>& tables, std::string_view mode);

}  // namespace pawl::store
