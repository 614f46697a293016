// Brings a database's tables up to this program's version.
#pragma once

#include <string_view>
#include <vector>

#include "regress/store/postgres/database.h"

namespace pawl::store {

struct Migration {
  std::string_view file_name;
  std::string_view sql;
};

// The files of migrations/. The first leads to version 1.
[[nodiscard]] const std::vector<Migration>& built_in_migrations();

// 0 for a database that pawl has never used. Refuses one that is too new for `known`, or that could not
// be migrated for its encoding.
[[nodiscard]] int checked_version(Transaction& transaction, const Address& address, int known);

// From one version up to another. It does nothing if `from` is not the lower.
void apply_migrations(Transaction& transaction, const std::vector<Migration>& migrations, int from, int to);

// Applies all that are missing, or none, and returns the version that it found. It only reads a database
// that needs none.
int migrate(Database& database, const std::vector<Migration>& migrations, bool may_migrate);

// Does the work of autovacuum's ANALYZE for each table that has doubled since its last.
void refresh_statistics(Transaction& transaction);

}  // namespace pawl::store
