// Noticing that files have been written, without reading them.
#pragma once

#include <string>
#include <vector>

#include "core/git/repository.h"

namespace pawl::flows {

// Changes whenever the file is written or replaced. It is empty if there is no such file.
[[nodiscard]] std::string stamp_of(const fs::path& file);

// The tracked files of a checkout, as they were when this was made.
class TrackedStamps {
 public:
  explicit TrackedStamps(const Repository& checkout);

  // The files that have been written or deleted since the last call, by their paths from the checkout's root.
  [[nodiscard]] std::vector<std::string> take_changes();
  [[nodiscard]] std::string digest() const;

 private:
  fs::path root_;
  std::vector<std::string> files_;
  std::vector<std::string> stamps_;  // One for each file.
};

}  // namespace pawl::flows
