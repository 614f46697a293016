// The query that reads the runs just before a base, from which the judge learns noise, drift and flaky cases.
#pragma once

#include <vector>

#include "regress/store/postgres/database.h"
#include "regress/store/store.h"

namespace pawl::store {

// Implements Store::past_runs.
[[nodiscard]] std::vector<PastRun> find_past_runs(Transaction& transaction, const PastQuery& query,
                                                  const std::vector<std::string>& hardware_keys);

}  // namespace pawl::store
