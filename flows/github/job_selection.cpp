#include "flows/github/job_selection.h"

#include <fmt/core.h>

#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/text/text.h"
#include "regress/notify/github/pulls.h"
#include "runner/plan/entries.h"

namespace pawl::flows {
namespace {

std::optional<notify::PullState> ask_for_pull(const Project& project) {
  const GitHubEvent& event = project.event;
  const notify::GitHubTarget target = notify::github_target_from_environment();
  if (event.pull_request) return notify::find_pull(target, event.pull_request->number);
  const std::vector<notify::PullState> pulls =
      notify::open_pulls_from(target, target.repository, event.branch);
  return pulls.empty() ? std::nullopt : std::optional(pulls.front());
}

}  // namespace

void complete_pull_request(Project& project) {
  GitHubEvent& event = project.event;
  const bool is_tag_run = event.pull_request && !event.tag.empty();
  const bool may_have_one = event.is_dispatch() && !event.pull_request && !event.branch.empty() &&
                            event.branch != project.baseline_branch();
  if ((!is_tag_run && !may_have_one) || !environment_variable("GITHUB_TOKEN")) return;
  try {
    const std::optional<notify::PullState> pull = ask_for_pull(project);
    if (!pull) return;
    const bool is_from_fork =
        lower(pull->head_repository) != lower(notify::github_target_from_environment().repository);
    event.pull_request = {pull->number, event.commit, pull->base_branch, {}, is_from_fork};
  } catch (const EnvironmentError& error) {
    warn(fmt::format("{}; taking '{}' as the base branch", error.what(), project.baseline_branch()));
  }
}

std::optional<std::string> reason_to_skip(const Project& project) {
  const GitHubEvent& event = project.event;
  if (event.is_deletion) return "the push deleted its branch or tag";
  if (event.added_label && lower(*event.added_label) != lower(project.config.label))
    return fmt::format("the label is '{}', not '{}'", *event.added_label, project.config.label);
  return std::nullopt;
}

std::optional<std::string> event_note(const Project& project) {
  const GitHubEvent& event = project.event;
  const std::string branch = project.current_branch();
  if (event.is_schedule() && !branch.empty() && branch != project.baseline_branch()) {
    return fmt::format(
        "The schedule checked out '{}', and alerts follow '{}'; give actions/checkout that as its 'ref'.",
        branch, project.baseline_branch());
  }
  const std::string chosen = trim(event.suite + " " + event.filter);
  if (chosen.empty()) return std::nullopt;
  return fmt::format("This dispatch measured only: {}.", chosen);
}

void select_for_event(const Project& project, runner::CaseQuery& query) {
  const GitHubEvent& event = project.event;
  if (event.is_schedule()) query.nightly = true;
  if (!event.suite.empty()) {
    if (runner::entries_named(event.suite, project.config.benchmarks).empty()) {
      std::vector<std::string> names = runner::builtin_suites();
      for (const BenchmarkEntry& entry : project.config.benchmarks) add_once(names, entry.name);
      throw InputError("the input 'suite'", unknown_word("suite", event.suite, names));
    }
    query.patterns.push_back(event.suite);
  }
  for (const std::string_view glob : split_words(event.filter)) query.patterns.emplace_back(glob);
}

}  // namespace pawl::flows
