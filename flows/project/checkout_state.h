// Finds what the user's checkout holds besides its commit, and notices when it changes while it is measured.
#pragma once

#include <string>
#include <vector>

#include "flows/project/file_stamps.h"
#include "flows/project/project.h"

namespace pawl::flows {

// All paths start at the repository's top.
struct CheckoutFiles {
  std::vector<std::string> uncommitted;  // Changed and new sources, which belong to the change.
  std::vector<std::string> leftovers;    // What a fresh checkout lacks, such as an earlier build's folder.
};

// Files below `output_folder` are pawl's own, and are in neither list.
[[nodiscard]] CheckoutFiles list_checkout_files(const Project& project, const fs::path& output_folder);

// Watches a checkout that has a commit. Make it before the checkout is built.
class CheckoutWatch {
 public:
  CheckoutWatch(const Project& project, std::string commit);

  [[nodiscard]] const std::string& commit() const { return commit_; }
  [[nodiscard]] bool has_switched() const;
  // Returns the tracked files that have been written since the last call. A GitHub job gets none, as only its
  // own build and benchmarks can have written them.
  [[nodiscard]] std::vector<std::string> take_changes();

  // These three keep a record of what pawl last built, by which `--no-build` knows which commit's build it
  // measures.
  void forget_build() const;
  void remember_build() const;
  [[nodiscard]] bool is_built() const;

 private:
  [[nodiscard]] fs::path record() const;
  [[nodiscard]] std::string build_stamp() const;

  const Project& project_;
  std::string commit_;
  TrackedStamps stamps_;
};

}  // namespace pawl::flows
