// Carrying what `ci` proved on a built base into a later verdict on the same stored run.
#pragma once

#include <vector>

#include "core/config/tolerances.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// The rows of each case in `proved` replace those that single stored readings gave, under today's rules.
void apply_proved(Verdict& verdict, const std::vector<Row>& proved, const std::vector<Rule>& rules);

}  // namespace pawl::judge
