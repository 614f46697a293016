// Decides when the base's stored values are enough for a row, so that `ci` need not build the base for it.
#pragma once

#include "core/config/tolerances.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// Whether an exact value is unchanged, or the row cannot matter. Any change is confirmed on a built base, as
// the machine's compiler may have caused it, or may be hiding a larger one.
[[nodiscard]] bool is_settled_by_stored_value(const Row& row, const Policy& policy);

// Whether the series' history bounds a noisy value within its tolerance, and the value does not look worse.
[[nodiscard]] bool is_within_history(const Row& row, const Policy& policy);

}  // namespace pawl::judge
