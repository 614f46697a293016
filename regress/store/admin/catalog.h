// The tables and sequences that the schema has now, read from the server's catalogue.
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

  // For SQL: `"pawl"."runs"`, and `"id", "digest", …`.
  [[nodiscard]] std::string path(std::string_view schema = "pawl") const;
  [[nodiscard]] std::string column_list() const;
};

// The last number that each gave out. One that gave none is left out.
using Sequences = std::map<std::string, std::int64_t>;

// Those that hold data, each after the tables that it refers to.
[[nodiscard]] std::vector<TableLayout> read_tables(Transaction& transaction);
[[nodiscard]] Sequences read_sequences(Transaction& transaction);
// It is undone with the transaction. A sequence that the schema lacks is passed over.
void set_sequences(Transaction& transaction, const Sequences& sequences);

// `mode` is such as "ACCESS SHARE".
void lock_tables(Transaction& transaction, const std::vector<TableLayout>& tables, std::string_view mode);

}  // namespace pawl::store
