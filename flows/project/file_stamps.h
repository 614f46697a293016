// Notices that files have been written, without reading them.
#pragma once

#include <string>
#include <vector>

#include "core/git/repository.h"

namespace pawl::flows {

// Returns a text that changes whenever the file is written or replaced, or empty text if there is no such
// file.
[[nodiscard]] std::string stamp_of(const fs::path& file);

// Whether `read_bytes` can read the file. If not, only its stamp can tell it from another.
[[nodiscard]] bool can_read_whole(const fs::path& file);

// Remembers the stamps of a checkout's tracked files.
class TrackedStamps {
 public:
  explicit TrackedStamps(const Repository& checkout);

  // Returns the files that have been written or deleted since the last call, by their paths from the
  // checkout's root.
  [[nodiscard]] std::vector<std::string> take_changes();
  [[nodiscard]] std::string digest() const;

 private:
  fs::path root_;
  std::vector<std::string> files_;
  std::vector<std::string> stamps_;  // Each of `files_` has its stamp here.
};

}  // namespace pawl::flows
