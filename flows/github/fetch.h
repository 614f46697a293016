// Actions checks out one commit and no branches. Outside it, a checkout is the user's, and is left alone.
#pragma once

#include "flows/project/project.h"

namespace pawl::flows {

// Fetches the base, what joins the head to it, and enough before it for history. A failure only warns,
// as what needs a missing commit says so itself.
void fetch_history(const Project& project);

// For a range of any age.
void fetch_whole_history(const Project& project);

}  // namespace pawl::flows
