#pragma once

#include <string>
#include <vector>

#include "regress/judge/steps/history.h"

namespace pawl::judge {

// For the row of a case that failed: makes it `flaky` if the case flips and has also passed at the head, and
// otherwise says since when a broken trunk has been broken.
void explain_failure(Row& row, const CaseHistory& history, const std::vector<std::string>& commits);

}  // namespace pawl::judge
