// Between pawl and each child stands a supervisor: a forked copy of pawl that adopts the child's orphans,
// so that neither setsid nor a double fork hides one, and that ends them all even if pawl is killed.
#pragma once

#include <sys/types.h>
#include <functional>

#include "core/process/process.h"

namespace pawl::supervisor {

// pawl sends these requests. When it closes the channel, the supervisor ends every descendant.
enum class Request : char { pause, resume };

// The supervisor sends one report when the child has started or could not, one for each pause, and one when
// the child has ended.
struct Report {
  enum class Kind { started, not_started, paused, ended };
  Kind kind = Kind::started;
  int number = 0;  // The child's pid, errno, or its wait status.
  Seconds elapsed{0};
  pid_t survivor = 0;        // A process that could not be ended.
  bool has_daemons = false;  // The supervisor stays with the daemons until the channel ends.
};

// Runs the supervisor, in the forked process. `execute` runs in the child, and returns only on failure, with
// errno set. `execute` must leave descriptors from `kFirstSpareDescriptor` on open until its exec.
[[noreturn]] void serve(int channel, const Command& command, const std::function<void()>& execute);

inline constexpr int kFirstSpareDescriptor = 16;

}  // namespace pawl::supervisor
