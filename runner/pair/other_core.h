// Keeps a loading worker off the core that the other side's worker loads on.
#pragma once

#include <sys/types.h>
#include <thread>

namespace pawl::runner {

// OpenMP binds the thread that loads it to the first core, so two workers would share that core for all of
// their imports. Once `process` is bound, it is moved to another core until the result is destroyed.
[[nodiscard]] std::jthread keep_on_other_core(pid_t process);

}  // namespace pawl::runner
