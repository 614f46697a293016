#include "flows/github/post_verdict.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/results/gpu_hardware.h"
#include "core/text/text.h"
#include "dashboard_export/hud/hud.h"
#include "flows/github/runner_env.h"
#include "regress/notify/github/comment.h"
#include "regress/notify/github/pulls.h"
#include "regress/notify/github/status.h"
#include "regress/report/comment.h"
#include "regress/report/wording.h"

namespace pawl::flows {
namespace {

constexpr const char* kCouldNotFinish = "pawl could not finish; the job's log says why";

bool succeeds(const std::function<void()>& send, void (*complain)(std::string_view)) {
  try {
    send();
    return true;
  } catch (const Error& error) {
    complain(error.what());
    return false;
  }
}

// A run of a few chosen cases, or of another suite, must not satisfy a required check named "pawl".
std::string status_context(const std::string& event) {
  if (event == "schedule") return "pawl (nightly)";
  return event == "workflow_dispatch" ? "pawl (dispatch)" : "pawl";
}

void set_status(const PublishTarget& target, notify::CommitState state, const std::string& description) {
  if (!is_full_hash(target.commit)) return;
  const notify::CommitStatus status{status_context(target.event), state, description, target.url};
  if (target.dry_run) {
    inform(fmt::format("would set the status '{}' of {} to {}: {}", status.context,
                       short_commit(target.commit), notify::kCommitStateWords.name(state), description));
  } else if (environment_variable("GITHUB_TOKEN")) {
    succeeds([&] { notify::post_status(notify::github_target_from_environment(), target.commit, status); },
             target.may_be_read_only ? inform : warn);
  }
}

std::optional<notify::CommitStatus> full_runs_status(const std::string& commit) {
  std::vector<notify::CommitStatus> statuses;
  succeeds([&] { statuses = notify::statuses_of(notify::github_target_from_environment(), commit); }, warn);
  const auto newest = std::ranges::find_if(statuses, [](const notify::CommitStatus& status) {
    return status.context == status_context("pull_request");
  });
  return newest == statuses.end() ? std::nullopt : std::optional(*newest);
}

notify::CommitState state_of(ExitStatus status) {
  if (status == ExitStatus::passed) return notify::CommitState::success;
  return status == ExitStatus::blocked ? notify::CommitState::failure : notify::CommitState::error;
}

// A dispatch's comment replaces the comment of the commit's full run, so it must mention that run's failure.
void note_failed_full_run(const PublishTarget& target, judge::Verdict& verdict) {
  if (target.dry_run || !environment_variable("GITHUB_TOKEN")) return;
  const std::optional<notify::CommitStatus> newest = full_runs_status(target.commit);
  if (!newest || newest->state == notify::CommitState::success) return;
  verdict.notes.insert(
      verdict.notes.begin(),
      fmt::format("This commit's full run still stands ({}); its status links to the report.",
                  newest->description));
}

bool comment_for(const PublishTarget& target, const judge::Verdict& verdict, int pr) {
  if (target.dry_run) {
    inform(fmt::format("would comment on pull request {}:\n{}", pr, report::comment_body(verdict)));
    return true;
  }
  if (!environment_variable("GITHUB_TOKEN")) {
    warn("GITHUB_TOKEN is not set, so the pull request gets no comment");
    return true;
  }
  return succeeds([&] { post_comment(verdict, pr, LateVerdict::replaces_only_its_own); },
                  target.may_be_read_only ? inform : report_error) ||
         target.may_be_read_only;
}

}  // namespace

std::string hud_records(const Project& project, const std::vector<Run>& runs,
                        const std::optional<std::string>& benchmark_name) {
  dashboard::HudContext context = dashboard::hud_context_from_environment();
  context.benchmark_name =
      benchmark_name.value_or(project.config.hud_benchmark_name.value_or(context.benchmark_name));
  return dashboard::hud_json(split_by_hardware(runs, project.config.hardware_aliases), context);
}

void post_hud_if_configured(const Project& project, const std::string& records, bool dry_run) {
  const std::optional<std::string> url = environment_variable("PAWL_HUD_URL");
  if (!url && !project.config.hud_url) return;
  if (dry_run) return inform("would post the HUD records");
  // A pull request can edit pawl.yml, so the token is never sent to a URL from that file.
  dashboard::post_hud(url ? *url : *project.config.hud_url,
                      url ? environment_variable("PAWL_HUD_TOKEN") : std::nullopt, records);
  inform("posted the HUD records");
}

void post_comment(const judge::Verdict& verdict, int pr, LateVerdict late) {
  const notify::GitHubTarget target = notify::github_target_from_environment();
  const std::string body = report::comment_body(verdict);
  const std::string ours = report::commit_of_comment(body);
  const std::optional<std::string> address =
      notify::upsert_comment(target, pr, body, [&](const std::string& existing) {
        const std::string theirs = report::commit_of_comment(existing);
        if (ours.empty() || theirs.empty() || theirs == ours) return false;
        const std::optional<notify::PullState> pull = notify::find_pull(target, pr);
        if (!pull || pull->head_commit == ours) return false;
        return late == LateVerdict::replaces_only_its_own || pull->head_commit == theirs;
      });
  inform(address ? fmt::format("commented on pull request {}: {}", pr, *address)
                 : fmt::format("pull request {} has moved on from {}, so its comment stays as it is", pr,
                               short_commit(ours)));
}

PublishTarget publish_target_of(const GitHubEvent& event, bool dry_run) {
  if (event.has_read_only_token()) {
    inform("this job's token cannot write, so `pawl publish` in a workflow_run job posts the verdict");
    return {};
  }
  return {.commit = event.name.empty() ? "" : event.head_commit(),
          .event = event.name,
          .url = workflow_run_url(),
          .pr = event.pull_request && !event.is_merge_queue() ? std::optional(event.pull_request->number)
                                                              : std::nullopt,
          .may_be_read_only = event.pull_request && !event.tag.empty(),
          .dry_run = dry_run};
}

bool publish_verdict(PublishTarget target, judge::Verdict verdict, OnUndecided on_undecided) {
  // A schedule's event names the default branch's tip, which need not be the commit that was measured.
  if (target.event == "schedule") target.commit = verdict.head.commit;
  if (target.pr && target.event == "workflow_dispatch") note_failed_full_run(target, verdict);
  const bool commented = !target.pr || comment_for(target, verdict, *target.pr);
  // The status belongs to the measured commit, so it is set even if a newer commit's comment was left in
  // place.
  set_status(target, state_of(verdict.exit_status(on_undecided)),
             report::headline(verdict, report::worst_first(verdict)));
  return commented;
}

bool status_tells_of_failure(const std::string& commit) {
  if (!environment_variable("GITHUB_TOKEN")) return false;
  const std::optional<notify::CommitStatus> status = full_runs_status(commit);
  return status &&
         any_glob_matches({kCouldNotFinish, "*: * failed*", "* broken_trunk*"}, status->description);
}

void publish_error(const PublishTarget& target) {
  set_status(target, notify::CommitState::error, kCouldNotFinish);
}

bool try_to_deliver(const std::function<void()>& send) { return succeeds(send, report_error); }

}  // namespace pawl::flows
