// Between pawl and each child stands a supervisor: a forked copy of pawl that adopts the child's orphans,
// so that neither setsid nor a double fork hides one, and that ends them all even if pawl is killed.
#pragma once

#include <sys/types.h>
#include <functional>

#include "core/process/process.h"

namespace pawl::supervisor {

// From pawl. The end of the channel means: end everything.
enum class Request : char { pause, resume };

// To pawl: one when the child has started or could not, one for each pause, and one at its end.
struct Report {
  enum class Kind { started, not_started, paused, ended };
  Kind kind = Kind::started;
  int number = 0;  // The child's pid, errno, or its wait status.
  Seconds elapsed{0};
  pid_t survivor = 0;        // A process that could not be ended.
  bool has_daemons = false;  // The supervisor stays with them until the channel ends.
};

// The whole life of the forked process. `execute` runs in the child, and returns only on failure, with
// errno set. It must leave descriptors from `kFirstSpareDescriptor` on open until its exec.
[[noreturn]] void serve(int channel, const Command& command, const std::function<void()>& execute);

inline constexpr int kFirstSpareDescriptor = 16;

}  // namespace pawl::supervisor
