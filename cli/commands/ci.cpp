#include "flows/ci/ci.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/job.h"
#include "cli/flags/selection.h"
#include "flows/github/post_verdict.h"
#include "regress/report/run_report.h"
#include "regress/report/verdict_report.h"

namespace pawl::cli {
namespace {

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
    flows::publish_error(flows::publish_target_of(flows::read_github_event(), arguments.dry_run));
  };
  return run_as_job([&] { return run_job(arguments); },
                    [&] {
                      if (!arguments.no_publish) tell_github();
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

}  // namespace pawl::cli
