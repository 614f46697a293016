// Builds revisions in worktrees of pawl's own, so that the user's checkout is never touched.
#pragma once

#include <string>
#include <vector>

#include "flows/project/build.h"
#include "flows/project/project.h"

namespace pawl::flows {

// Files to copy over a commit's: uncommitted changes, or benchmarks that only the head has.
struct Overlay {
  fs::path source;                 // The top of the checkout or worktree that has the files.
  std::vector<std::string> files;  // The paths start at `source`. A file that `source` lacks is deleted.
};

struct WorktreeRequest {
  std::string commit;
  Overlay overlay;
  OtherSubmodules submodules = OtherSubmodules::fetched_if_possible;
  std::string wanted_next;  // A worktree that holds this commit is not overwritten, as it is needed next.
};

// No other pawl process uses the folder while this object lives.
struct Worktree {
  fs::path top;
  fs::path root;  // The project's folder in the worktree.
  FileDescriptor lock;
  BuildSpan span;                      // The span is empty if an earlier build was reused.
  runner::UsedFiles read_by_build;     // The list is empty if an earlier build was reused.
  std::vector<std::string> rewritten;  // The tracked files that the build wrote.

  // Makes the next request for this commit build it again.
  void forget_build() const;
};

// Reuses a worktree that already holds this very build. Any other build starts from an empty folder, so that
// nothing stale is in it. Throws EnvironmentError.
[[nodiscard]] Worktree build_revision(const Project& project, const Config& config,
                                      const WorktreeRequest& request);

// Returns the files and folders of the checkout that pawl.yml's `inputs` name, by their paths from the
// repository's top.
[[nodiscard]] std::vector<std::string> shared_inputs(const Project& project);

}  // namespace pawl::flows
