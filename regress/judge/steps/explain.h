// Explains where the cost went. This last step of the judge changes no outcome.
#pragma once

#include <vector>

#include "regress/judge/verdict.h"

namespace pawl::judge {

// Names the functions behind each change in instructions, relates each case's time to its instructions, and
// sums up each suite. On each side, the first run with a case counts.
void explain(Verdict& verdict, const std::vector<Run>& base, const std::vector<Run>& head);

}  // namespace pawl::judge
