// Cleans up after pawl when it is killed and cannot run its destructors.
#pragma once

#include <sys/types.h>
#include <functional>
#include <vector>

#include "core/io/files.h"

namespace pawl {

// If pawl dies while this object lives, even by SIGKILL, a forked copy of pawl runs an action.
class CleanupOnDeath {
 public:
  // `action` sees memory as it is now, and only the descriptors in `needed`. Throws EnvironmentError.
  CleanupOnDeath(const std::function<void()>& action, std::vector<int> needed);
  CleanupOnDeath(const CleanupOnDeath&) = delete;
  CleanupOnDeath& operator=(const CleanupOnDeath&) = delete;
  ~CleanupOnDeath();

 private:
  pid_t watcher_ = -1;
  FileDescriptor sign_of_life_;
};

}  // namespace pawl
