#include "flows/history/commit_order.h"

#include <algorithm>
#include <set>

#include "core/text/text.h"

namespace pawl::flows {

std::vector<std::string> baseline_commits(const Project& project) {
  if (!project.repository) return {};
  std::vector<std::string> tips = project.repository->tips_of(project.baseline_branch());
  if (const auto head = project.repository->resolve("HEAD");
      head && !project.event.pull_request && project.current_branch() == project.baseline_branch())
    add_once(tips, *head);
  if (tips.empty()) return {};
  std::string furthest = tips.front();
  for (const std::string& tip : tips) {
    if (project.repository->commits_between(furthest, tip) >
        project.repository->commits_between(tip, furthest))
      furthest = tip;
  }
  return project.repository->mainline(furthest);
}

judge::OrderedCommits baseline_commit_order(const Project& project,
                                            const std::vector<store::MeasuredCommit>& measured) {
  const std::vector<std::string> mainline = baseline_commits(project);
  const std::set<std::string> in_git(mainline.begin(), mainline.end());
  const std::string branch = project.baseline_branch();
  const auto is_on_mainline = [&](const store::MeasuredCommit& entry) {
    return in_git.contains(entry.commit);
  };
  const auto names_branch = [&](const store::MeasuredCommit& entry) {
    return contains(entry.branches, branch);
  };
  const auto first = std::ranges::find_if(measured, is_on_mainline);
  const auto end = std::find_if(measured.rbegin(), measured.rend(), is_on_mainline).base();
  // Imported runs may call the baseline branch by another name, and then every branch counts.
  const bool branch_is_known = first != measured.end() || std::ranges::any_of(measured, names_branch);
  const auto may_belong = [&](const store::MeasuredCommit& entry) {
    return !branch_is_known || entry.branches.empty() || names_branch(entry);
  };

  judge::OrderedCommits line;
  if (first != measured.end() && project.repository->is_shallow()) {
    for (auto entry = measured.begin(); entry != first; ++entry) {
      if (may_belong(*entry)) line.add(entry->commit);
    }
  }
  add_mainline(line, mainline);
  // Later commits are added, as the checkout may be behind, unless git has them off the mainline. Each
  // question to git starts a process, so only the newest commits are asked about.
  constexpr std::ptrdiff_t kMostAsked = 200;
  for (auto entry = end; entry != measured.end(); ++entry) {
    const bool asks = !mainline.empty() && measured.end() - entry <= kMostAsked;
    if (may_belong(*entry) && !(asks && project.repository->resolve(entry->commit))) line.add(entry->commit);
  }
  return line;
}

void add_mainline(judge::OrderedCommits& line, const std::vector<std::string>& mainline) {
  if (mainline.empty()) return;
  line.add(mainline.back());
  for (auto commit = mainline.rbegin() + 1; commit != mainline.rend(); ++commit) line.add_child(*commit);
}

}  // namespace pawl::flows
