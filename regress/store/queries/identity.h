// How a project, a machine, a case, a series and a run are found by their names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/results/run.h"
#include "regress/store/postgres/database.h"

namespace pawl::store {

[[nodiscard]] Digest project_digest(const std::string& project);
[[nodiscard]] Digest hardware_digest(const std::string& project, const std::string& hardware);
[[nodiscard]] Digest run_digest(const std::string& project, const std::string& run_id);
[[nodiscard]] Digest case_digest(const std::string& project, const CaseId& id);
[[nodiscard]] Digest series_digest(const Digest& of_case, const std::string& hardware,
                                   const std::string& metric);

// The id of each row of `table`, in order; 0, which no row has, for one that is not there.
[[nodiscard]] std::vector<int> find_ids(Transaction& transaction, std::string_view table,
                                        const std::vector<Digest>& digests);
[[nodiscard]] int find_project(Transaction& transaction, const std::string& project);
// An id for each key, as find_ids gives them.
[[nodiscard]] std::vector<int> find_hardware(Transaction& transaction, const std::string& project,
                                             const std::vector<std::string>& keys);

// SQL for "this run's commit is `commit`", in the form that the index on commits serves.
[[nodiscard]] std::string commit_is(std::string_view commit);

}  // namespace pawl::store
