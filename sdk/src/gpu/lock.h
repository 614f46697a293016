// A file lock that admits one process at a time to a GPU, among all of a machine's users.
#pragma once

#include <string>

namespace pawl::sdk::detail {

// Linux releases the lock if the process that holds it dies.
class GpuLock {
 public:
  explicit GpuLock(const std::string& uuid);
  ~GpuLock();
  GpuLock(const GpuLock&) = delete;
  GpuLock& operator=(const GpuLock&) = delete;

  void acquire();
  void release() const;

 private:
  std::string path_;
  int descriptor_;
  bool has_waited_ = false;
};

}  // namespace pawl::sdk::detail
