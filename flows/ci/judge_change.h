// Judging a fresh run of the checkout against its base.
#pragma once

#include "flows/compare/baseline.h"
#include "flows/project/history_store.h"
#include "flows/project/measuring.h"

namespace pawl {

// The base is built and compared, unless what is stored settles every row. A scheduled run is judged on what
// is stored, as the nightly report confirms its regressions. `files` are from before the checkout's build.
// `store` is closed before anything is timed.
[[nodiscard]] Verdict judge_change(const Project& project, HistoryStore& store, const Base& base,
                                   Measurement measured, const CheckoutFiles& files,
                                   const MeasureOptions& options);

}  // namespace pawl
