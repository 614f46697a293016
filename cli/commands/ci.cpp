// The commands that run as a job of GitHub Actions: `ci` and `publish`.
#include <functional>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"
#include "core/text/text.h"
#include "flows/ci/ci.h"
#include "flows/github/job_summary.h"
#include "flows/github/post_verdict.h"
#include "flows/shards/publish_job.h"
#include "regress/report/run_report.h"
#include "regress/report/verdict_report.h"

namespace pawl::cli {
namespace {

struct JobArguments : ReportArguments {
  Given pr;
  bool dry_run = false;
};

Flags job_flags(JobArguments& arguments) {
  return Flags{{"--pr", &arguments.pr, "N", "The pull request, where no GitHub event names it"},
               {"--dry-run", &arguments.dry_run, "", "Print what would be sent, and send nothing"}} +
         report_flags(arguments);
}

// Opens the project, and makes --pr its pull request.
flows::Project job_project_from(const JobArguments& arguments) {
  flows::Project project = project_from(arguments);
  if (const Given& pr = arguments.pr) {
    flows::PullRequest pull = project.event.pull_request.value_or(flows::PullRequest{});
    pull.number = pull_request_number(*pr);
    project.event.pull_request = pull;
  }
  return project;
}

// Runs `job`. If that throws, the error goes to the job summary and the step outputs, `tell` is called, and
// the error is thrown on.
ExitStatus run_as_job(const std::function<ExitStatus()>& job, const std::function<void()>& tell = {}) {
  try {
    return job();
  } catch (const Interrupted&) {
    // A cancelled job reports nothing, so that the status of the job that replaced it stands.
    throw;
  } catch (const std::exception& error) {
    flows::report_error_to_job(error.what());
    if (tell) tell();
    throw;
  }
}

struct CiArguments : MeasuringArguments, JobArguments {
  Given out;
  Given baseline;
  bool bisect = false;
  bool no_publish = false;
};

void show(const Run& measured, judge::Verdict verdict, Format format) {
  if (format == Format::table) {
    print(report::render_run(measured, format) + "\n");
    // With no baseline, the verdict's new rows would only repeat the run's table.
    std::erase_if(verdict.rows, [&](const judge::Row& row) {
      return !verdict.has_baseline && row.verdict == judge::RowVerdict::added && !row.blocks;
    });
  }
  print(report::render_verdict(verdict, format));
}

ExitStatus run_job(const CiArguments& arguments) {
  const Format format = format_from(arguments);
  const flows::CiOptions options{.measure = measuring_from(arguments),
                                 .output_folder = arguments.out,
                                 .benchmark_name = arguments.benchmark_name,
                                 .publish = !arguments.no_publish,
                                 .dry_run = arguments.dry_run,
                                 .bisect = arguments.bisect};
  flows::Project project = job_project_from(arguments);
  project.budget = budget_from(arguments).value_or(project.config.budget);
  project.event.baseline = arguments.baseline.value_or(project.event.baseline);
  return flows::run_ci(project, options, [&](const Run& measured, const judge::Verdict& verdict) {
    show(measured, verdict, format);
  });
}

ExitStatus handle_ci(const CiArguments& arguments) {
  // The error's target comes from the event alone, as the fault may be in pawl.yml.
  const auto tell_github = [&] {
    if (arguments.no_publish) return;
    flows::publish_error(flows::publish_target_of(flows::read_github_event(), arguments.dry_run));
  };
  return run_as_job([&] { return run_job(arguments); }, tell_github);
}

struct PublishArguments : JobArguments {
  std::string folder;
  Given expect;
  Given out;
};

ExitStatus handle_publish(const PublishArguments& arguments) {
  return run_as_job([&] {
    const Format format = format_from(arguments);
    flows::PublishOptions options{arguments.folder, arguments.out, arguments.dry_run};
    for (const std::string& name : split(arguments.expect.value_or(""), ',')) {
      if (!trim(name).empty()) add_once(options.machines, trim(name));
    }
    return flows::run_publish(job_project_from(arguments), options, [&](const judge::Verdict& verdict) {
      print(report::render_verdict(verdict, format));
    });
  });
}

}  // namespace

Subcommand ci_command() {
  const auto arguments = std::make_shared<CiArguments>();
  const Flags own{
      {"--out", &arguments->out, "FOLDER",
       "For the results, verdict, comment, HUD file and profiles (default: .pawl/out)"},
      {"--baseline", &arguments->baseline, "REV", "Compare with this branch, tag or commit"},
      {"--bisect", &arguments->bisect, "", "On a schedule, find the commit of each alert"},
      {"--no-publish", &arguments->no_publish, "", "Leave the comment, status and alerts to a later job"}};
  return {"ci", "The whole job: run, store, judge, comment and export", "pawl ci",
          measuring_flags(*arguments) + budget_flags(*arguments) + own + job_flags(*arguments),
          [arguments] { return handle_ci(*arguments); }};
}

Subcommand publish_command() {
  const auto arguments = std::make_shared<PublishArguments>();
  const Flags own{{"folder", &arguments->folder, "FOLDER",
                   "Holds the output folders of one or more `pawl ci` jobs", Need::required},
                  {"--out", &arguments->out, "FOLDER", "Also write the merged verdict and comment there"},
                  {"--expect", &arguments->expect, "NAME[,NAME…]",
                   "Fail unless a job of each of these machines has reported"}};
  return {"publish", "Merge other jobs' verdicts, and post the comment and the commit status",
          "pawl publish artifacts", own + job_flags(*arguments),
          [arguments] { return handle_publish(*arguments); }};
}

}  // namespace pawl::cli
