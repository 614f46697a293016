// The query that finds the stored runs which a head is compared with.
#pragma once

#include <vector>

#include "regress/store/postgres/database.h"
#include "regress/store/store.h"

namespace pawl::store {

// Implements Store::baseline_runs. The search walks away from the base and stops once every series is
// settled, so its cost follows the distance to the answer and not the length of the history.
[[nodiscard]] std::vector<Run> find_baseline_runs(Transaction& transaction, const BaselineQuery& query,
                                                  const std::vector<std::string>& hardware_keys);

}  // namespace pawl::store
