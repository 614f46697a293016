#include "sdk/src/gpu/lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace pawl::sdk::detail {
namespace {

// TMPDIR would not do, because each job may have its own.
std::string lock_folder() {
  const char* folder = std::getenv("PAWL_GPU_LOCK_DIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] void cannot_lock(const std::string& path) {
  const std::string cause = std::strerror(errno);
  throw std::runtime_error("cannot lock the GPU with " + path + ": " + cause +
                           "; set PAWL_GPU_LOCK_DIR to a folder that every job can write to");
}

int open_for_everyone(const std::string& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t kReadable = 0444;
  // In /tmp, Linux refuses a plain O_CREAT on a file that another user has made.
  int descriptor = open(path.c_str(), kFlags | O_CREAT | O_EXCL, kReadable);
  if (descriptor >= 0) {
    fchmod(descriptor, kReadable);  // The umask must not keep other users out.
  } else if (errno == EEXIST) {
    descriptor = open(path.c_str(), kFlags);
  }
  if (descriptor < 0) cannot_lock(path);
  return descriptor;
}

}  // namespace

GpuLock::GpuLock(const std::string& uuid)
    : path_(lock_folder() + "/pawl-gpu-" + uuid + ".lock"), descriptor_(open_for_everyone(path_)) {}

GpuLock::~GpuLock() {
  release();  // Closing alone would keep the lock if a forked child has the descriptor.
  close(descriptor_);
}

void GpuLock::acquire() {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  // pawl quotes this line if the case times out.
  if (!std::exchange(has_waited_, true))
    std::fprintf(stderr, "waiting for the GPU: another measurement holds %s\n", path_.c_str());
  if (TEMP_FAILURE_RETRY(flock(descriptor_, LOCK_EX)) != 0) cannot_lock(path_);
}

void GpuLock::release() const { flock(descriptor_, LOCK_UN); }

}  // namespace pawl::sdk::detail
