// Carries what `ci` proved against a built base into a later verdict on the same stored run.
#pragma once

#include <vector>

#include "core/config/tolerances.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// Replaces the rows of each case that `proved` has, as stored readings prove less. The proved rows are judged
// again under `rules`.
void apply_proved(Verdict& verdict, const std::vector<Row>& proved, const std::vector<Rule>& rules);

}  // namespace pawl::judge
