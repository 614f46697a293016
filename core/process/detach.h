// Cuts the ties of a forked copy of pawl that must still act when pawl has been killed.
#pragma once

#include <vector>

namespace pawl {

// Leaves pawl's session, name and signals behind, so that what ends pawl does not reach this process.
void detach_as(const char* name);

// Lets go of pawl's locks, sockets and output. The standard streams become /dev/null.
void close_all_except(std::vector<int> kept);

}  // namespace pawl
