// Reading the values of many runs, without their samples or their cases.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "regress/store/postgres/database.h"

namespace pawl::store {

// `run` is a place among the runs asked for. The values are keyed by their series' ids, and share `kind`'s
// unit, direction and exactness.
using RunValuesSink = std::function<void(std::size_t run, const Metric& kind, const KeyedNumbers& values)>;

// Passes `sink` the values that may be a baseline, in the order of `runs`. A run's rows lie together, so this
// reads far fewer pages than the same values would take series by series.
void read_run_values(Transaction& transaction, std::span<const int> runs, const RunValuesSink& sink);

}  // namespace pawl::store
