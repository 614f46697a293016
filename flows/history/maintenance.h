// This file dumps, restores, prunes and migrates a store. Each function tells the user what it did.
#pragma once

#include "core/text/output_format.h"
#include "flows/project/project.h"
#include "regress/store/admin/pruning.h"

namespace pawl::flows {

// The store holds every project, and so does its dump. The file "-" is standard output, or input.
void dump_to_file(const Project& project, const fs::path& file);
void restore_from_file(const Project& project, const fs::path& file);

void migrate_store(const Project& project, bool dry_run);

// Returns the report of what was dropped.
[[nodiscard]] std::string prune_store(const Project& project, const store::PruneRules& rules,
                                      bool all_projects, Format format);

}  // namespace pawl::flows
