#pragma once

#include <sys/types.h>
#include <functional>
#include <vector>

#include "core/io/files.h"

namespace pawl {

// What a forked copy of this process does if this one dies, even by SIGKILL, while the object lives.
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
