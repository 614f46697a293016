#include "flows/project/file_stamps.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "core/io/limits.h"
#include "core/text/text.h"

namespace pawl::flows {

std::string stamp_of(const fs::path& file) {
  struct stat status {};
  if (lstat(file.c_str(), &status) != 0) return {};
  // A folder's time changes with its content, so it is left out. Git tracks a submodule as a folder.
  if (S_ISDIR(status.st_mode)) return "folder";
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

bool can_read_whole(const fs::path& file) {
  std::error_code not_regular;
  return fs::file_size(file, not_regular) <= limits::kFileBytes && !not_regular &&
         access(file.c_str(), R_OK) == 0;
}

TrackedStamps::TrackedStamps(const Repository& checkout)
    : root_(checkout.root()), files_(checkout.tracked_files()) {
  stamps_.reserve(files_.size());
  for (const std::string& file : files_) stamps_.push_back(stamp_of(root_ / file));
}

std::vector<std::string> TrackedStamps::take_changes() {
  std::vector<std::string> changed;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    const std::string before = std::exchange(stamps_[i], stamp_of(root_ / files_[i]));
    if (before != stamps_[i]) changed.push_back(files_[i]);
  }
  return changed;
}

std::string TrackedStamps::digest() const { return sha256_hex(join(stamps_, "\n")); }

}  // namespace pawl::flows
