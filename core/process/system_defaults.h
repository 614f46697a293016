// The libraries that a release brings along look for their files where the machine that built them had them.
#pragma once

namespace pawl {

// Points such libraries at this machine's certificates and database socket. It changes the environment, so it
// must come before any thread starts.
void use_system_defaults();

}  // namespace pawl
