#include "regress/store/admin/backup.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/error.h"
#include "core/process/interrupt.h"
#include "regress/store/locks.h"

namespace pawl::store {
namespace {

// An empty store's own tables wait in this schema while those of an older dump take their names.
constexpr const char* kSetAsideSchema = "pawl_before_restore";

void require_empty(Transaction& transaction, const Address& address) {
  const std::vector<TableLayout> tables = read_tables(transaction);
  const auto refuse_any_row = [&] {
    for (const TableLayout& table : tables) {
      if (transaction.query(fmt::format("SELECT FROM {} LIMIT 1", table.path())).empty()) continue;
      throw InputError(
          fmt::format("{} already holds data, and a restore never replaces any (nothing was restored); {}",
                      address.description,
                      address.is_private
                          ? "run `pawl db stop` and move that folder away, or set PAWL_HOME to a new folder"
                          : "create another database, and set PAWL_DATABASE_URL to that"));
    }
  };
  // A store that is in use is refused before anyone has to wait for it.
  refuse_any_row();
  lock_tables(transaction, tables, "ACCESS EXCLUSIVE");
  refuse_any_row();
}

// The dump's names reach SQL only if the schema has them.
void require_columns(Transaction& transaction, const DumpReader& dump) {
  const std::vector<TableLayout> tables = read_tables(transaction);
  for (const TableLayout& dumped : dump.header().tables) {
    const auto table =
        std::ranges::find_if(tables, [&](const TableLayout& known) { return known.name == dumped.name; });
    for (const ColumnLayout& column : dumped.columns) {
      if (table != tables.end() && std::count(table->columns.begin(), table->columns.end(), column) == 1)
        continue;
      throw InputError(
          dump.name(),
          fmt::format(
              "it holds pawl.{}.{} ({}), which is no part of schema version {}; run `pawl db migrate` "
              "with a pawl of that version, add it to the empty store by hand, and restore again",
              dumped.name, column.name, column.type, dump.header().schema_version));
    }
  }
}

RowCounts load_tables(Transaction& transaction, DumpReader& dump) {
  require_columns(transaction, dump);
  RowCounts counts;
  for (const TableLayout& table : dump.header().tables) {
    const std::string sql =
        fmt::format("COPY {} ({}) FROM STDIN (FORMAT binary)", table.path(), table.column_list());
    counts[table.name] = transaction.copy_in(sql, [&] {
      throw_if_interrupted();
      return dump.next();
    });
  }
  dump.finish();
  set_sequences(transaction, dump.header().sequences);
  return counts;
}

// The store's own tables are kept, as they carry its rights and whatever was built on them.
void move_rows_to_set_aside_schema(Transaction& transaction) {
  const Sequences sequences = read_sequences(transaction);
  for (const TableLayout& table : read_tables(transaction)) {
    throw_if_interrupted();
    transaction.query(fmt::format("INSERT INTO {0} ({1}) OVERRIDING SYSTEM VALUE SELECT {1} FROM {2}",
                                  table.path(kSetAsideSchema), table.column_list(), table.path()));
  }
  transaction.query(fmt::format("DROP SCHEMA pawl CASCADE; ALTER SCHEMA {} RENAME TO pawl", kSetAsideSchema));
  set_sequences(transaction, sequences);
}

}  // namespace

RowCounts dump_store(Database& database, const std::vector<Migration>& migrations, const ByteSink& sink) {
  const auto version_in = [&](Transaction& transaction) {
    return checked_version(transaction, database.address(), static_cast<int>(migrations.size()));
  };
  std::vector<TableLayout> tables;
  {
    Transaction look(database, Access::read);
    if (version_in(look) == 0) {
      throw InputError(
          fmt::format("{} has no pawl tables, so there is nothing to dump; check PAWL_DATABASE_URL",
                      database.address().description));
    }
    tables = read_tables(look);
  }
  Transaction transaction(database, Access::read);
  transaction.allow_long_work();
  // The first SELECT fixes the snapshot. A table that a migration rewrote after it would seem empty.
  lock_tables(transaction, tables, "ACCESS SHARE");
  const DumpHeader header{version_in(transaction), now(), read_tables(transaction),
                          read_sequences(transaction)};
  DumpWriter writer(sink, header);
  RowCounts counts;
  for (const TableLayout& table : header.tables) {
    const std::string sql =
        fmt::format("COPY (SELECT {} FROM {}) TO STDOUT (FORMAT binary)", table.column_list(), table.path());
    counts[table.name] = transaction.copy_out(sql, [&](std::string_view rows) {
      throw_if_interrupted();
      writer.add(rows);
    });
    writer.end_table();
  }
  return counts;
}

void require_restorable(const DumpReader& dump, const std::vector<Migration>& migrations) {
  if (dump.header().schema_version <= static_cast<int>(migrations.size())) return;
  throw InputError(
      dump.name(),
      fmt::format("it has schema version {}, and this pawl knows {}; upgrade pawl (nothing was restored)",
                  dump.header().schema_version, migrations.size()));
}

RowCounts restore_store(Database& database, const std::vector<Migration>& migrations, DumpReader& dump) {
  require_restorable(dump, migrations);
  const int known = static_cast<int>(migrations.size());
  const int dumped = dump.header().schema_version;
  Transaction transaction(database, Access::write);
  transaction.allow_long_work();
  transaction.lock(kMigrationLock);
  const int found = checked_version(transaction, database.address(), known);
  require_empty(transaction, database.address());

  // The rows must pass through each migration that came after them, as one may change rows too.
  const bool is_past_dump = dumped < found;
  apply_migrations(transaction, migrations, found, is_past_dump ? known : dumped);
  if (is_past_dump) {
    transaction.query(fmt::format("ALTER SCHEMA pawl RENAME TO {}", kSetAsideSchema));
    apply_migrations(transaction, migrations, 0, dumped);
  }
  RowCounts counts = load_tables(transaction, dump);
  apply_migrations(transaction, migrations, dumped, known);
  if (is_past_dump) move_rows_to_set_aside_schema(transaction);

  for (const TableLayout& table : read_tables(transaction)) transaction.query("ANALYZE " + table.path());
  throw_if_interrupted();
  transaction.commit();
  return counts;
}

}  // namespace pawl::store
