// Lists and reads a project's own source files.
#pragma once

#include <set>
#include <string>

#include "core/git/repository.h"

namespace pawl::flows::setup {

// Whether a folder of that name holds a build, or another project's code.
[[nodiscard]] bool is_foreign(const fs::path& folder_name);

// The files that git ignores, and other projects' code that the project carries, are left out.
class SourceTree {
 public:
  // Git lists the files of a repository, and any other folder is walked.
  enum class Listing { by_git, from_disk };

  SourceTree(fs::path root, Listing listing);

  // Every path in this class is relative to the root.
  [[nodiscard]] const std::set<fs::path>& files() const { return files_; }
  // Returns empty text if the file cannot be read, or is too large for source code.
  [[nodiscard]] std::string text_of(const fs::path& file) const;
  // Returns the files called `name` in the folders that hold `file`, nearest first.
  [[nodiscard]] std::vector<fs::path> above(const fs::path& file, const std::string& name) const;

 private:
  fs::path root_;
  std::set<fs::path> files_;
};

}  // namespace pawl::flows::setup
