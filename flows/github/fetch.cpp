#include "flows/github/fetch.h"

#include <fmt/core.h>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"

namespace pawl::flows {
namespace {

// The depth is three times the number of runs that history looks at, as not every commit has a run.
constexpr int kDepth = 300;

std::string branch_refspec(const std::string& branch) {
  return fmt::format("+refs/heads/{0}:refs/remotes/origin/{0}", branch);
}

class Fetcher {
 public:
  explicit Fetcher(const Project& project) : project_(project), repository_(*project.repository) {}

  void fetch(std::optional<int> depth) {
    const std::optional<std::string> head = repository_.resolve("HEAD");
    if (!head) return;
    // GitHub may have replaced the test merge since, so its first parent, which stays on the branch, is
    // fetched.
    if (const std::optional<std::string> base = project_.merged_into(*head)) {
      deepen(*base, depth);
      return;
    }
    deepen(*head, depth);
    const std::string& chosen = project_.event.baseline;
    if (!chosen.empty()) return fetch_chosen(revision_start(chosen), depth);
    const std::string branch = project_.base_branch();
    if (project_.event.pull_request || project_.current_branch() != branch)
      return join_to(branch, *head, depth);
    const std::string& before = project_.event.before;
    if (!before.empty() && !repository_.resolve(before)) fetch_or_warn(before, depth);
  }

 private:
  [[nodiscard]] bool try_fetch(const std::string& refspec, std::optional<int> depth) const {
    return !repository_.fetch(refspec, depth, github_server_url());
  }

  void fetch_or_warn(const std::string& refspec, std::optional<int> depth) const {
    if (const auto complaint = repository_.fetch(refspec, depth, github_server_url()))
      warn(fmt::format("could not fetch {}: {}", refspec, *complaint));
  }

  void deepen(const std::string& commit, std::optional<int> depth) const {
    const bool is_deep =
        repository_.resolve(commit) &&
        (!repository_.is_shallow() || (depth && std::ssize(repository_.mainline(commit)) >= *depth));
    if (!is_deep) fetch_or_warn(commit, depth);
  }

  void join_to(const std::string& branch, const std::string& head, std::optional<int> depth) const {
    if (!repository_.is_shallow() && !repository_.tips_of(branch).empty()) return;
    fetch_or_warn(branch_refspec(branch), depth);
    const std::vector<std::string> tips = repository_.tips_of(branch);
    if (tips.empty() || repository_.merge_base(head, tips) || !repository_.is_shallow()) return;
    fetch_or_warn(branch_refspec(branch), std::nullopt);
    deepen(head, std::nullopt);
  }

  // `name` is a branch, a tag or a commit. A short hash needs the whole base branch, as git finds one only
  // among the commits that it has.
  void fetch_chosen(const std::string& name, std::optional<int> depth) const {
    if (!repository_.tips_of(name).empty() || try_fetch(branch_refspec(name), depth))
      return join_to(name, *repository_.resolve("HEAD"), depth);
    if (repository_.resolve(name) || try_fetch(fmt::format("refs/tags/{0}:refs/tags/{0}", name), depth))
      return;
    const bool is_hash = name.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (is_hash && !try_fetch(name, depth))
      fetch_or_warn(branch_refspec(project_.base_branch()), std::nullopt);
  }

  const Project& project_;
  const Repository& repository_;
};

}  // namespace

void fetch_history(const Project& project) {
  if (project.repository && !project.event.name.empty()) Fetcher(project).fetch(kDepth);
}

void fetch_whole_history(const Project& project) {
  if (project.repository && !project.event.name.empty()) Fetcher(project).fetch(std::nullopt);
}

}  // namespace pawl::flows
