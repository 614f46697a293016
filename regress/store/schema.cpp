#include "regress/store/schema.h"

#include <fmt/core.h>

#include "core/error.h"
#include "regress/store/locks.h"

namespace pawl::store {
namespace {

// Returns 0 for a database that pawl has never used, and throws if its version is newer than `known`.
int usable_version(Transaction& transaction, const Address& address, int known) {
  if (transaction.query("SELECT FROM pg_tables WHERE schemaname = 'pawl' AND tablename = 'schema_version'")
          .empty()) {
    return 0;
  }
  const int version = transaction.query("SELECT max(version) FROM pawl.schema_version").front().integer();
  if (version > known) {
    throw EnvironmentError(fmt::format(
        "{} has schema version {}, and this pawl knows {} (the store was left untouched); upgrade pawl, "
        "or {} and run `pawl db restore` on a dump from before the migration",
        address.description, version, known,
        address.is_private ? "set PAWL_HOME to a new folder" : "set PAWL_DATABASE_URL to a new database"));
  }
  return version;
}

}  // namespace

const std::vector<Migration>& built_in_migrations() {
  static const std::vector<Migration> migrations{
#include "migrations.inc"
  };
  return migrations;
}

int checked_version(Transaction& transaction, const Address& address, int known) {
  const int version = usable_version(transaction, address, known);
  if (version == known) return version;
  const std::string encoding = transaction.query("SHOW server_encoding").front().text();
  if (encoding == "UTF8" || encoding == "SQL_ASCII") return version;
  throw EnvironmentError(
      fmt::format("{} has the encoding {}, which cannot hold every name; make one with "
                  "CREATE DATABASE pawl ENCODING 'UTF8' TEMPLATE template0",
                  address.description, encoding));
}

void apply_migrations(Transaction& transaction, const std::vector<Migration>& migrations, int from, int to) {
  for (int version = from; version < to; ++version) {
    transaction.query(std::string(migrations.at(version).sql));
    transaction.query("UPDATE pawl.schema_version SET version = $1::integer", version + 1);
  }
}

void require_migrated(Database& database, const std::vector<Migration>& migrations) {
  const int known = static_cast<int>(migrations.size());
  Transaction look(database, Access::read);
  const int version = usable_version(look, database.address(), known);
  if (version == known) return;
  throw EnvironmentError(fmt::format(
      "{} {}, and a pull request's job never migrates a shared database, nor do the dashboard and "
      "pruning; run `pawl db migrate` outside a pull request, with a role that may create tables",
      database.address().description,
      version == 0 ? "has no pawl tables yet"
                   : fmt::format("has schema version {} where this pawl needs {}", version, known)));
}

int migrate(Database& database, const std::vector<Migration>& migrations) {
  const Address& address = database.address();
  const int known = static_cast<int>(migrations.size());
  if (Transaction look(database, Access::read); usable_version(look, address, known) == known) return known;
  Transaction transaction(database, Access::write);
  transaction.allow_long_work();
  transaction.lock(kMigrationLock);
  const int found = checked_version(transaction, address, known);
  try {
    apply_migrations(transaction, migrations, found, known);
  } catch (const EnvironmentError& error) {
    throw EnvironmentError(fmt::format(
        "this pawl must first {}, which takes `pawl db migrate` as the database's owner: {}",
        found == 0 ? "create its tables" : fmt::format("migrate schema version {} to {}", found, known),
        error.what()));
  }
  transaction.commit();
  return found;
}

void refresh_statistics(Transaction& transaction) {
  for (ResultRow& table : transaction.query(R"(
         SELECT oid::regclass FROM pg_class
         WHERE relnamespace = 'pawl'::regnamespace AND relkind = 'r'
           AND pg_relation_size(oid) / current_setting('block_size')::integer > 2 * relpages + 8)")) {
    transaction.query("ANALYZE (SKIP_LOCKED) " + table.text());
  }
}

}  // namespace pawl::store
