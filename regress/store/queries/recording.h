// Writes runs to the store.
#pragma once

#include <vector>

#include "core/results/run.h"
#include "regress/store/postgres/database.h"

namespace pawl::store {

// Adds the runs that are not there yet, in a fixed number of statements each, and counts them.
[[nodiscard]] std::size_t insert_runs(Transaction& transaction, const std::vector<Run>& runs);

}  // namespace pawl::store
