// Fetches the history that actions/checkout leaves out. Outside Actions, the checkout is the user's, and
// nothing is fetched.
#pragma once

#include "flows/project/project.h"

namespace pawl::flows {

// Fetches the base, the commits between it and the head, and enough older ones for history. A failure only
// warns, as the step that needs a missing commit reports that itself.
void fetch_history(const Project& project);

// Fetches with no limit on the depth, for a range of commits of any age.
void fetch_whole_history(const Project& project);

}  // namespace pawl::flows
