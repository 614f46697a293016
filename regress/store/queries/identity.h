// How a project, a machine, a case, a series and a run are found by their names.
#pragma once

#include <string>
#include <vector>

#include "core/config/hardware_aliases.h"
#include "core/results/run.h"
#include "regress/store/postgres/database.h"

namespace pawl::store {

[[nodiscard]] Digest project_digest(const std::string& project);
[[nodiscard]] Digest hardware_digest(const std::string& project, const std::string& hardware);
[[nodiscard]] Digest run_digest(const std::string& project, const std::string& run_id);
[[nodiscard]] Digest case_digest(const std::string& project, const CaseId& id);
[[nodiscard]] Digest series_digest(const Digest& of_case, const std::string& hardware,
                                   const std::string& metric);

// Returns the id of the row of `table` that has each digest, in order. A missing row gets 0, which no row
// has.
[[nodiscard]] std::vector<int> find_ids(Transaction& transaction, std::string_view table,
                                        const std::vector<Digest>& digests);
[[nodiscard]] int find_project(Transaction& transaction, const std::string& project);
// Returns an id for each key, as find_ids does.
[[nodiscard]] std::vector<int> find_hardware(Transaction& transaction, const std::string& project,
                                             const std::vector<std::string>& keys);

// Returns the ids of the hardware under all its aliases, or nothing if no hardware is given.
[[nodiscard]] std::optional<ArrayParameter> hardware_filter(Transaction& transaction,
                                                            const std::string& project,
                                                            const std::optional<std::string>& hardware,
                                                            const HardwareAliases& aliases);

// Returns SQL for "this run's commit is `commit`", in the form that the index on commits serves.
[[nodiscard]] std::string commit_is(std::string_view commit);

}  // namespace pawl::store
