// What pawl asks of a git checkout.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/io/files.h"
#include "core/text/clock.h"

namespace pawl {

// Whether the text is a whole SHA-1 or SHA-256 hash, as git prints it.
[[nodiscard]] bool is_full_hash(const std::string& text);

// Gives "main" for "main~2" or "main^".
[[nodiscard]] std::string revision_start(const std::string& revision);

// Gives "owner/name" for a remote's URL, and nothing for a local path.
[[nodiscard]] std::optional<std::string> repository_in_url(std::string url);

// What `git status` lists, by paths from the checkout's root. An ignored folder is one entry, ending in a
// slash.
struct WorkingFiles {
  std::vector<std::string> modified;  // These are tracked, and may have been added or deleted.
  std::vector<std::string> untracked;
  std::vector<std::string> ignored;
};

struct ChangedFiles {
  std::vector<std::string> added;
  std::vector<std::string> edited;  // These may have been deleted.
};

// Which submodules a worktree gets, besides those that the checkout has.
enum class OtherSubmodules { left_out, fetched_if_possible };

// A git checkout. A failure of git itself throws EnvironmentError.
class Repository {
 public:
  // Finds the checkout that holds `folder`. Returns nothing outside a checkout, or without git.
  [[nodiscard]] static std::optional<Repository> find(const fs::path& folder);

  [[nodiscard]] const fs::path& root() const { return root_; }
  // The first checkout, which linked worktrees share.
  [[nodiscard]] const fs::path& main_root() const { return main_root_; }

  // Returns the full hash of the revision's commit, if there is one. A revision is never taken for an option.
  [[nodiscard]] std::optional<std::string> resolve(const std::string& revision) const;
  // The name is empty if HEAD is detached.
  [[nodiscard]] std::string current_branch() const;
  [[nodiscard]] std::vector<std::string> branches() const;
  // Picks the branch that origin's HEAD points to, or else main or master, or else the only branch.
  [[nodiscard]] std::string default_branch() const;
  // Returns the commits of the local branch and of origin's, as far as they exist.
  [[nodiscard]] std::vector<std::string> tips_of(const std::string& branch) const;
  // Whether tracked files are modified.
  [[nodiscard]] bool is_dirty() const;
  [[nodiscard]] bool is_shallow() const;
  // Gives "owner/name", from origin's URL.
  [[nodiscard]] std::optional<std::string> origin_name() const;

  // Returns the nearest commit that `commit` shares with any of `others`.
  [[nodiscard]] std::optional<std::string> merge_base(const std::string& commit,
                                                      const std::vector<std::string>& others) const;
  // A commit's parents are known even where a shallow clone does not hold them.
  [[nodiscard]] std::vector<std::string> parents(const std::string& commit) const;
  [[nodiscard]] std::optional<std::string> first_parent(const std::string& commit) const;
  // Returns the commit and its line of first parents, nearest first.
  [[nodiscard]] std::vector<std::string> mainline(const std::string& commit) const;
  // Returns the part of `newer`'s mainline that `older` lacks.
  [[nodiscard]] std::vector<std::string> mainline_since(const std::string& older,
                                                        const std::string& newer) const;
  // Returns `line`, which is a mainline(), and then the commits that were merged into it.
  [[nodiscard]] std::vector<std::string> ancestors(const std::vector<std::string>& line) const;
  [[nodiscard]] std::size_t commits_between(const std::string& older, const std::string& newer) const;
  [[nodiscard]] std::string subject(const std::string& commit) const;
  [[nodiscard]] std::optional<Timestamp> commit_time(const std::string& commit) const;
  // Returns the newest commit of `commit`'s mainline that was committed by `time`.
  [[nodiscard]] std::optional<std::string> last_commit_before(const std::string& commit,
                                                              Timestamp time) const;
  [[nodiscard]] std::optional<std::string> file_at(const std::string& commit, const fs::path& file) const;

  // Fetches from origin, which gets GITHUB_TOKEN if it is at `trusted_server` and asks. A shallow clone is
  // deepened to `depth` commits, or fully if `depth` is empty. Returns git's complaint, or nothing.
  [[nodiscard]] std::optional<std::string> fetch(const std::string& refspec, std::optional<int> depth,
                                                 const std::string& trusted_server) const;

  [[nodiscard]] bool has_worktree(const fs::path& folder) const;
  // Puts the commit's files, and nothing else, in a worktree at `folder`. Submodules and LFS files come from
  // this checkout where it has them, and else from their servers, as in fetch().
  void check_out_elsewhere(const std::string& commit, const fs::path& folder, OtherSubmodules others,
                           const std::string& trusted_server) const;

  // Names the submodules and LFS files that the checkout has not filled in, which a worktree then lacks too.
  [[nodiscard]] std::string left_out_parts() const;

  // The functions below give paths from the root. Without `newer`, the changes lead to the working tree.
  [[nodiscard]] std::vector<std::string> tracked_files() const;
  [[nodiscard]] WorkingFiles working_files() const;
  [[nodiscard]] std::vector<std::string> untracked_matching(const std::vector<std::string>& patterns) const;
  [[nodiscard]] ChangedFiles changes(const std::string& older, const std::optional<std::string>& newer) const;
  [[nodiscard]] bool ignores(const fs::path& file) const;

 private:
  Repository(fs::path root, fs::path main_root) : root_(std::move(root)), main_root_(std::move(main_root)) {}

  fs::path root_;
  fs::path main_root_;
};

}  // namespace pawl
