#include "flows/ci/ci.h"

#include <fmt/core.h>

#include "core/io/log.h"
#include "core/process/secrets.h"
#include "core/results/result_file.h"
#include "core/text/text.h"
#include "flows/ci/judge_change.h"
#include "flows/compare/baseline.h"
#include "flows/compare/comparison.h"
#include "flows/github/fetch.h"
#include "flows/github/job_selection.h"
#include "flows/github/job_summary.h"
#include "flows/github/post_verdict.h"
#include "flows/github/runner_env.h"
#include "flows/nightly/nightly.h"
#include "flows/project/output_folder.h"
#include "flows/torchao/model_results.h"
#include "runner/machine/hardware.h"

namespace pawl::flows {
namespace {

Base base_of_checkout(const Project& project) {
  const std::optional<std::string> commit = project.resolve("HEAD");
  if (!commit) return {};
  const std::string branch = project.current_branch();
  const bool proposed =
      project.event.pull_request || (!branch.empty() && branch != project.baseline_branch());
  return find_base(project, *commit, {.is_dirty = project.repository->is_dirty(), .is_proposed = proposed});
}

// pawl's own benchmarks say nothing about a project, so they run only where they are named.
void require_benchmarks(const Project& project, const runner::CaseQuery& query) {
  if (!project.config.benchmarks.empty() || !query.patterns.empty()) return;
  throw InputError(shown_path(project.config_file),
                   fs::exists(project.config_file)
                       ? "it names no benchmarks; add yours under 'benchmarks:'"
                       : "there is no such file, so this project has no benchmarks; start with `pawl init`");
}

// Records that the commit could not be built or listed, so that a change which mends it counts as a repair.
// The stored run is dirty, so it is never a baseline.
void record_build_failure(const Project& project, OptionalStore& store, const std::string& error) {
  const std::string commit = commit_to_measure(project);
  if (commit.empty() || project.event.pull_request || project.repository->is_dirty()) return;
  Run run{.project = project.name,
          .commit = commit,
          .branch = project.current_branch(),
          .time = now(),
          .hardware = runner::this_hardware(),
          .dirty = true,
          .interrupted = true,
          .results = {build_failure(masked(split(error, '\n').front()))}};
  run.id = run_id(run);
  store.record(run);
}

Measurement measure_head(const Project& project, const MeasureOptions& options, OptionalStore& store) {
  try {
    return measure_checkout(project, options, project.event.is_schedule() ? FileLog::off : FileLog::on);
  } catch (const EnvironmentError& error) {
    record_build_failure(project, store, error.what());
    throw;
  }
}

// Only a job that runs alone publishes, as one shard's pass would overwrite another shard's failure.
bool publishes(const CiOptions& options, const Run& head) {
  if (options.publish && head.jobs() > 1)
    inform("one job of several posts nothing; after the last, use `pawl publish`");
  return options.publish && head.jobs() == 1;
}

// Runs the nightly report, and returns whether it passed. Standard output holds the verdict, so the report
// goes to the log and the job summary.
bool report_night(const Project& project, const CiOptions& options, const OutputFolder& output) {
  ExitStatus status = ExitStatus::environment;
  const bool finished = try_to_deliver([&] {
    const NightlyOutcome outcome = run_nightly(project, {.measuring = options.measure,
                                                         .output_folder = output.path(),
                                                         .bisect = options.bisect,
                                                         .dry_run = options.dry_run});
    inform(outcome.text);
    append_job_summary(outcome.markdown);
    status = outcome.status;
  });
  return finished && status == ExitStatus::passed;
}

}  // namespace

ExitStatus run_ci(Project project, CiOptions options,
                  const std::function<void(const Run&, const judge::Verdict&)>& show) {
  if (const std::optional<std::string> reason = reason_to_skip(project)) {
    report_skip_to_job(*reason);
    return ExitStatus::passed;
  }
  const OutputFolder output(project, options.output_folder);
  options.measure.profile_folder = output.profiles();
  options.measure.request.reports_broken_workers = true;
  select_for_event(project, options.measure.request);
  require_benchmarks(project, options.measure.request);
  complete_pull_request(project);
  // History is fetched first, so that a checkout which cannot get it fails before the long measuring.
  fetch_history(project);
  const Base base = base_of_checkout(project);

  // The head is measured and stored before it is judged, so that a job which stops early keeps its results.
  const CheckoutFiles files = base.commit ? list_checkout_files(project, output.path()) : CheckoutFiles{};
  OptionalStore store(project);
  Head sides{side_of_checkout(project, measure_head(project, options.measure, store))};
  write_file(output.results(), result_file_text(sides.run()));
  write_model_results(sides.checkout.measured.plan, sides.run());
  bool was_stopped = sides.checkout.measured.execution.stopped_by_signal;
  try {
    if (!was_stopped && base.commit && !project.event.is_schedule())
      build_afresh_if_unlike(project, sides, files, options.measure, *base.commit);
  } catch (const Interrupted&) {
    was_stopped = true;
    sides.copy.reset();
  }
  const Run head = sides.run();
  if (sides.copy) write_file(output.results(), result_file_text(head));
  const std::string records = hud_records(project, {head}, options.benchmark_name);
  write_file(output.hud(), records);
  if (!head.results.empty() || head.shard) store.record(head);
  if (was_stopped) {
    inform(
        fmt::format("kept {} in {}", count_of(head.results.size(), "result"), shown_path(output.results())));
    throw Interrupted();
  }

  // Judging may build the base and take paired rounds.
  judge::Verdict verdict = judge_change(project, store, base, sides, options.measure);
  if (std::optional<std::string> note = event_note(project)) verdict.notes.push_back(std::move(*note));
  output.write_verdict(verdict);
  show(head, verdict);
  output.announce();
  report_verdict_to_job(verdict);

  bool is_delivered = true;
  if (publishes(options, head)) {
    is_delivered = publish_verdict(publish_target_of(project.event, options.dry_run), verdict,
                                   project.config.on_undecided);
    if (project.event.is_schedule()) is_delivered &= report_night(project, options, output);
  }
  if (!project.event.is_from_fork())
    is_delivered &= try_to_deliver([&] { post_hud_if_configured(project, records, options.dry_run); });
  // A pull request's run is no baseline, so it needs no database. Any other run that is not stored leaves a
  // gap in the history.
  if (store.has_failed() && !project.event.pull_request) {
    report_error(store.failure());
    return ExitStatus::environment;
  }
  if (const ExitStatus status = verdict.exit_status(project.config.on_undecided);
      status != ExitStatus::passed)
    return status;
  return is_delivered ? ExitStatus::passed : ExitStatus::environment;
}

}  // namespace pawl::flows
