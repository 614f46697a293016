// Profiles the rows that have moved on both sides, to find the function behind each.
#pragma once

#include "flows/compare/side.h"
#include "regress/judge/causes/cause.h"

namespace pawl::flows {

// `rows` are the confirmed rows, the worst first. The first family is always profiled, and the others while
// `allowance` lasts. A row that is not profiled takes the cause on which its family's profiles agree.
[[nodiscard]] judge::Causes find_causes(const BuiltSide& base, const BuiltSide& head,
                                        const std::vector<const judge::Row*>& rows, Seconds allowance);

}  // namespace pawl::flows
