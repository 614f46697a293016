// Gives functions and files names that stay the same from one build, and one folder, to the next.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/io/files.h"

namespace pawl::overhead {

// Returns the symbol without the parts that an unrelated edit can change: addresses, the numbers of lambdas,
// the suffixes of a compiler's clones, symbol versions and callgrind's recursion levels.
[[nodiscard]] std::string stable_function_name(std::string_view symbol);

struct SourceFile {
  std::string name;  // The name is empty where there is no debug information.
  bool in_project = false;
};

class SourceNames {
 public:
  explicit SourceNames(const fs::path& checkout);

  // A file of the checkout is named from its root, and any other absolute path by its last two parts.
  [[nodiscard]] SourceFile name(const std::string& path) const;

 private:
  std::vector<fs::path> roots_;
};

}  // namespace pawl::overhead
