#include "flows/shards/publish_job.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/text/text.h"
#include "flows/github/job_selection.h"
#include "flows/github/job_summary.h"
#include "flows/github/post_verdict.h"
#include "flows/project/links.h"
#include "flows/project/output_folder.h"
#include "flows/shards/merge_shards.h"
#include "regress/notify/github/pulls.h"

namespace pawl::flows {
namespace {

ExitStatus skip(const std::string& reason) {
  report_skip_to_job(reason);
  return ExitStatus::passed;
}

// Asks GitHub for the pull requests whose head is still the run's commit. The event lists none for a fork,
// and an artifact's claim proves nothing.
std::vector<int> pulls_at(const FinishedRun& run, const std::optional<int>& tagged) {
  const notify::GitHubTarget target = notify::github_target_from_environment();
  std::vector<notify::PullState> pulls;
  if (!tagged) {
    pulls = notify::open_pulls_from(target, run.head_repository, run.head_branch);
  } else if (std::optional<notify::PullState> pull = notify::find_pull(target, *tagged)) {
    pulls.push_back(std::move(*pull));
  }
  std::vector<int> numbers;
  for (const notify::PullState& pull : pulls) {
    if (pull.head_commit == run.head_commit) numbers.push_back(pull.number);
  }
  return numbers;
}

class Publication {
 public:
  Publication(const Project& project, const PublishOptions& options,
              const std::function<void(const judge::Verdict&)>& show)
      : project_(project), options_(options), show_(show) {}

  // Publishes as the last job of a matrix. That job is a check on the commit, so its exit status follows the
  // verdict.
  [[nodiscard]] ExitStatus in_own_workflow() const {
    const PublishTarget target = publish_target_of(project_.event, options_.dry_run);
    const judge::Verdict verdict =
        merge_or_tell(target, project_.event.is_schedule() ? "" : project_.event.head_commit()).verdict;
    const bool posted = post(target, verdict);
    if (const ExitStatus status = verdict.exit_status(project_.config.on_undecided);
        status != ExitStatus::passed)
      return status;
    return posted ? ExitStatus::passed : ExitStatus::environment;
  }

  // Publishes after another workflow's run. This job belongs to the default branch, which a pull request's
  // regression must not mark as failed.
  [[nodiscard]] ExitStatus after(const FinishedRun& run) const {
    if (!contains({"success", "failure", "timed_out"}, run.conclusion))
      return skip(fmt::format("the run ended as '{}'", run.conclusion));
    if (run.conclusion == "success" && (!fs::exists(options_.artifacts) || fs::is_empty(options_.artifacts)))
      return skip("the run measured nothing");
    const std::optional<int> tagged =
        run.event == "push" ? pull_request_of_tag(run.head_branch, project_.config.label) : std::nullopt;
    const bool is_for_pull = tagged || run.event == "pull_request";
    const std::vector<int> pulls =
        is_for_pull || run.event == "workflow_dispatch" ? pulls_at(run, tagged) : std::vector<int>();
    if (is_for_pull && pulls.empty())
      return skip(fmt::format("{} is no longer the head of a pull request", short_commit(run.head_commit)));

    PublishTarget target{
        .commit = run.head_commit, .event = run.event, .url = run.url, .dry_run = options_.dry_run};
    const Merged merged = merge_or_tell(target, run.head_commit);
    // One branch can have a pull request to each of several bases.
    const bool is_claim_true = merged.pr && std::find(pulls.begin(), pulls.end(), *merged.pr) != pulls.end();
    if (!pulls.empty()) target.pr = is_claim_true ? merged.pr : pulls.front();
    return post(target, merged.verdict) ? ExitStatus::passed : ExitStatus::environment;
  }

 private:
  [[nodiscard]] Merged merge_or_tell(const PublishTarget& target, const std::string& commit) const {
    try {
      Merged merged = merge_folder(options_.artifacts, options_.machines);
      if (commit.empty() || merged.verdict.head.commit == commit) return merged;
      throw InputError(
          options_.artifacts.string(),
          fmt::format("these results are of commit '{}', and the run is of {}; run the benchmarks again",
                      short_commit(merged.verdict.head.commit), short_commit(commit)));
    } catch (const InputError&) {
      publish_error(target);
      throw;
    }
  }

  [[nodiscard]] bool post(const PublishTarget& target, judge::Verdict verdict) const {
    add_links(project_, verdict);
    show_(verdict);
    report_verdict_to_job(verdict);
    if (options_.output_folder) {
      const OutputFolder output(project_, options_.output_folder);
      output.write_verdict(verdict);
      output.announce();
    }
    return publish_verdict(target, verdict, project_.config.on_undecided);
  }

  const Project& project_;
  const PublishOptions& options_;
  const std::function<void(const judge::Verdict&)>& show_;
};

}  // namespace

ExitStatus run_publish(Project project, const PublishOptions& options,
                       const std::function<void(const judge::Verdict&)>& show) {
  if (options.output_folder &&
      fs::weakly_canonical(*options.output_folder) == fs::weakly_canonical(options.artifacts))
    throw InputError("--out", "it would overwrite the results that are to be published; name another folder");
  if (const std::optional<std::string> reason = reason_to_skip(project)) return skip(*reason);
  complete_pull_request(project);
  const Publication publication(project, options, show);
  const std::optional<FinishedRun>& finished = project.event.finished_run;
  return finished ? publication.after(*finished) : publication.in_own_workflow();
}

}  // namespace pawl::flows
