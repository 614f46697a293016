#include "regress/store/admin/catalog.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "core/text/text.h"
#include "regress/store/postgres/database.h"

namespace pawl::store {
namespace {

std::string quoted_name(std::string_view name) { return '"' + join(split(name, '"'), "\"\"") + '"'; }

std::string path_in(std::string_view schema, std::string_view name) {
  return quoted_name(schema) + "." + quoted_name(name);
}

std::vector<TableLayout> parents_first(Transaction& transaction, std::map<std::string, TableLayout> tables) {
  std::map<std::string, std::set<std::string>> parents;
  for (ResultRow& row : transaction.query(R"(
         SELECT child.relname, parent.relname FROM pg_constraint
         JOIN pg_class child ON child.oid = conrelid JOIN pg_class parent ON parent.oid = confrelid
         WHERE contype = 'f' AND conrelid <> confrelid AND connamespace = to_regnamespace('pawl'))")) {
    std::set<std::string>& of_child = parents[row.text()];
    of_child.insert(row.text());
  }
  std::vector<TableLayout> ordered;
  while (!tables.empty()) {
    const auto next = std::ranges::find_if(tables, [&](const auto& table) {
      const std::set<std::string>& awaited = parents[table.first];
      return std::ranges::none_of(awaited,
                                  [&](const std::string& parent) { return tables.contains(parent); });
    });
    // Tables that refer to each other have no right order.
    ordered.push_back(std::move(tables.extract(next == tables.end() ? tables.begin() : next).mapped()));
  }
  return ordered;
}

}  // namespace

std::string TableLayout::path(std::string_view schema) const { return path_in(schema, name); }

std::string TableLayout::column_list() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const ColumnLayout& column : columns) names.push_back(quoted_name(column.name));
  return join(names, ", ");
}

std::vector<TableLayout> read_tables(Transaction& transaction) {
  std::map<std::string, TableLayout> tables;
  for (ResultRow& row : transaction.query(R"(
         SELECT relname, attname, format_type(atttypid, atttypmod)
         FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
         WHERE relnamespace = to_regnamespace('pawl') AND relkind IN ('r', 'p') AND NOT relispartition
           AND relname <> 'schema_version' AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
         ORDER BY attnum)")) {
    const std::string name = row.text();
    tables.try_emplace(name, TableLayout{name}).first->second.columns.push_back({row.text(), row.text()});
  }
  return parents_first(transaction, std::move(tables));
}

Sequences read_sequences(Transaction& transaction) {
  Sequences sequences;
  for (ResultRow& row : transaction.query(R"(
         SELECT sequencename, coalesce(last_value, 0), (
           SELECT format('SELECT max(%I) FROM %s', attname, attrelid::regclass)
           FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
           WHERE classid = 'pg_class'::regclass AND objid = format('pawl.%I', sequencename)::regclass
             AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i'))
         FROM pg_sequences WHERE schemaname = 'pawl')")) {
    const std::string name = row.text();
    // A role that may only read the tables is not shown last_value.
    const std::string shown = row.text();
    const std::string largest = row.optional(&ResultRow::text).value_or("0");
    const std::int64_t last = std::stoll(
        transaction.query(fmt::format("SELECT greatest({}, ({}))", shown, largest)).front().text());
    if (last > 0) sequences.emplace(name, last);
  }
  return sequences;
}

void set_sequences(Transaction& transaction, const Sequences& sequences) {
  for (ResultRow& row :
       transaction.query("SELECT sequencename FROM pg_sequences WHERE schemaname = 'pawl'")) {
    const auto found = sequences.find(row.text());
    if (found == sequences.end()) continue;
    const std::string path = path_in("pawl", found->first);
    // No rollback undoes setval, unless the transaction has restarted the sequence first.
    transaction.query(fmt::format("ALTER SEQUENCE {} RESTART", path));
    transaction.query(fmt::format("SELECT setval($1::text::regclass, {})", found->second), path);
  }
}

void lock_tables(Transaction& transaction, const std::vector<TableLayout>& tables, std::string_view mode) {
  for (const TableLayout& table : tables)
    transaction.query(fmt::format("LOCK TABLE {} IN {} MODE", table.path(), mode));
}

}  // namespace pawl::store
