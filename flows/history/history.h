// Reads the recent history by which a head is judged.
#pragma once

#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/steps/history.h"

namespace pawl::flows {

// Loads the series and the failing cases of `head` from the nearest measured commits of `ancestors`, which
// begin with the base. The head's own runs, and values from other toolchains, are left out.
[[nodiscard]] judge::History load_history(store::Store& store, const std::string& project,
                                          const std::vector<std::string>& ancestors,
                                          const std::vector<Run>& head);

}  // namespace pawl::flows
