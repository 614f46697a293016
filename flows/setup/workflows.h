// The GitHub workflows that `pawl init` writes.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace pawl::flows::setup {

// The labels that one kind of runner has, all of them.
using Runner = std::vector<std::string>;

struct WorkflowOptions {
  std::string action;  // OWNER/REPO@REF, or a path that starts with "./".
  std::string branch;
  bool is_default_branch = true;
  std::string label;
  std::vector<Runner> runners;  // At least one.
  int shards = 1;
  bool has_submodules = false;
  bool has_lfs_files = false;
};

// Whether its label is one of GitHub's own. Any other runner is taken for self-hosted.
[[nodiscard]] bool is_hosted(const Runner& runner);

// Their texts, by file name.
[[nodiscard]] std::map<std::string, std::string> workflow_files(const WorkflowOptions& options);

}  // namespace pawl::flows::setup
