// What a failing case's history says: whether the case is flaky, or since when it has been broken.
#pragma once

#include <string>
#include <vector>

#include "regress/judge/steps/history.h"

namespace pawl::judge {

// Makes a failed row `flaky` if its case flips between passing and failing, and has also passed at the head.
// A row that fails at the base too gets a note that says since when.
void explain_failure(Row& row, const CaseHistory& history, const std::vector<std::string>& commits);

}  // namespace pawl::judge
