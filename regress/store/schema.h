// This file brings a database's tables up to this program's schema version.
#pragma once

#include <string_view>
#include <vector>

#include "regress/store/postgres/database.h"

namespace pawl::store {

struct Migration {
  std::string_view file_name;
  std::string_view sql;
};

// Returns the files of migrations/. The first file leads to version 1.
[[nodiscard]] const std::vector<Migration>& built_in_migrations();

// Returns the schema version, which is 0 for a database that pawl has never used. Throws if the version is
// newer than `known`, or if the database needs a migration and its encoding allows none.
[[nodiscard]] int checked_version(Transaction& transaction, const Address& address, int known);

// Migrates from version `from` up to `to`, and does nothing unless `from` is the lower.
void apply_migrations(Transaction& transaction, const std::vector<Migration>& migrations, int from, int to);

// Applies all of the missing migrations or none, and returns the version that it found. A database that needs
// no migration is only read.
int migrate(Database& database, const std::vector<Migration>& migrations);

// Throws if the database needs a migration. This is for a caller that may not apply one.
void require_migrated(Database& database, const std::vector<Migration>& migrations);

// Analyses each table that has doubled since its last analysis, because the private server has no autovacuum.
void refresh_statistics(Transaction& transaction);

}  // namespace pawl::store
