#include "runner/pair/other_core.h"

#include <sched.h>
#include <chrono>

namespace pawl::runner {

std::jthread keep_on_other_core(pid_t process) {
  return std::jthread([process](const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kPause{5};
    cpu_set_t usable{};
    cpu_set_t bound{};
    bool is_moved = false;
    sched_getaffinity(0, sizeof usable, &usable);
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kPause)) {
      if (is_moved || sched_getaffinity(process, sizeof bound, &bound) != 0 || CPU_COUNT(&bound) != 1)
        continue;
      // The worker gets only one core, as libraries size their pools by the cores that they see.
      for (int core = CPU_SETSIZE - 1; core >= 0 && !is_moved; --core) {
        if (!CPU_ISSET(core, &usable) || CPU_ISSET(core, &bound)) continue;
        cpu_set_t other{};
        CPU_SET(core, &other);
        is_moved = sched_setaffinity(process, sizeof other, &other) == 0;
      }
    }
    if (is_moved) sched_setaffinity(process, sizeof bound, &bound);
  });
}

}  // namespace pawl::runner
