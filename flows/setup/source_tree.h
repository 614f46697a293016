#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/git/repository.h"

namespace pawl::flows::setup {

// Whether a folder of that name holds a build, or another project's code.
[[nodiscard]] bool is_foreign(const fs::path& folder_name);

// A project's own files: not what git ignores, and not other projects' code that it carries.
class SourceTree {
 public:
  SourceTree(fs::path root, bool is_repository);

  // Relative to the root, like every path here.
  [[nodiscard]] const std::set<fs::path>& files() const { return files_; }
  // Empty if the file cannot be read, or is too large for source code.
  [[nodiscard]] std::string text_of(const fs::path& file) const;
  // The files of this name in the folders that hold `file`, nearest first.
  [[nodiscard]] std::vector<fs::path> above(const fs::path& file, const std::string& name) const;

 private:
  fs::path root_;
  std::set<fs::path> files_;
};

}  // namespace pawl::flows::setup
