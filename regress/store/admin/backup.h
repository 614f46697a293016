// A whole store to a dump, and back. Both follow the schema, so a migration needs no change here.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "regress/store/admin/dump_file.h"
#include "regress/store/schema.h"

namespace pawl::store {

// By table.
using RowCounts = std::map<std::string, std::int64_t>;

// One moment of the store, at the schema version that it has. Writers do not wait for it.
RowCounts dump_store(Database& database, const std::vector<Migration>& migrations, const ByteSink& sink);

// Throws InputError if the dump's schema is newer than `migrations`.
void require_restorable(const DumpReader& dump, const std::vector<Migration>& migrations);

// All of the dump, migrated, or nothing. Refuses a store that holds any row.
RowCounts restore_store(Database& database, const std::vector<Migration>& migrations, DumpReader& dump);

}  // namespace pawl::store
