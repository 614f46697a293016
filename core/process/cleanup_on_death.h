#pragma once

#include <sys/types.h>
#include <functional>
#include <vector>

#include "core/io/files.h"

namespace pawl {

// What a forked copy of this process does if this one dies, even by SIGKILL, while the object lives.
class LastWill {
 public:
  // `action` sees memory as it is now, and only the descriptors in `needed`. Throws EnvironmentError.
  LastWill(const std::function<void()>& action, std::vector<int> needed);
  LastWill(const LastWill&) = delete;
  LastWill& operator=(const LastWill&) = delete;
  ~LastWill();

 private:
  pid_t heir_ = -1;
  FileDescriptor sign_of_life_;
};

}  // namespace pawl
