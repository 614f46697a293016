// Generates the GitHub workflows that `pawl init` writes.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace pawl::flows::setup {

// One kind of runner, given by all the labels that it must have.
using Runner = std::vector<std::string>;

inline constexpr const char* kDefaultRunner = "ubuntu-24.04";

enum class Dashboard { none, artifact, pages };

struct WorkflowOptions {
  std::string action;  // OWNER/REPO@REF, or a path that starts with "./".
  std::string branch;
  bool is_default_branch = true;
  std::string label;
  std::vector<Runner> runners;  // There must be at least one runner.
  std::vector<Runner> gpus;
  int shards = 1;
  Dashboard dashboard = Dashboard::none;
  bool has_submodules = false;
  bool has_lfs_files = false;
};

// Whether the runner's label is one of GitHub's own. Any other runner is taken to be self-hosted.
[[nodiscard]] bool is_hosted(const Runner& runner);

// Returns the text of each workflow, by its file name.
[[nodiscard]] std::map<std::string, std::string> workflow_files(const WorkflowOptions& options);

}  // namespace pawl::flows::setup
