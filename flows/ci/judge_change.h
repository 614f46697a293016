// Judges a fresh run of the checkout against its base.
#pragma once

#include "flows/ci/clean_head.h"
#include "flows/compare/baseline.h"
#include "flows/project/measure.h"
#include "flows/project/optional_store.h"

namespace pawl::flows {

// Builds the base and compares the two sides, unless the stored values settle every row. A scheduled run is
// always judged on stored values, as the nightly report confirms its regressions. `store` is closed before
// anything is timed.
[[nodiscard]] judge::Verdict judge_change(const Project& project, OptionalStore& store, const Base& base,
                                          Head& head, const MeasureOptions& options);

}  // namespace pawl::flows
