// Where the cost went. The judge's last step: it changes no outcome.
#pragma once

#include <vector>

#include "regress/judge/verdict.h"

namespace pawl::judge {

// Names the functions behind each change in instructions, reads a case's time and instructions
// together, and sums up each suite. On each side an earlier run wins.
void explain(Verdict& verdict, const std::vector<Run>& base, const std::vector<Run>& head);

}  // namespace pawl::judge
