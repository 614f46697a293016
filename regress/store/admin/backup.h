// This file dumps a whole store, and restores it. Both read the tables from the schema, so a migration needs
// no change here.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "regress/store/admin/dump_file.h"
#include "regress/store/schema.h"

namespace pawl::store {

// The key is the table's name.
using RowCounts = std::map<std::string, std::int64_t>;

// Dumps one moment of the store, at the schema version that it has. Writers do not wait for the dump.
RowCounts dump_store(Database& database, const std::vector<Migration>& migrations, const ByteSink& sink);

// Throws InputError if the dump's schema is newer than `migrations`.
void require_restorable(const DumpReader& dump, const std::vector<Migration>& migrations);

// Restores and migrates all of the dump, or none of it. Refuses a store that holds any row.
RowCounts restore_store(Database& database, const std::vector<Migration>& migrations, DumpReader& dump);

}  // namespace pawl::store
