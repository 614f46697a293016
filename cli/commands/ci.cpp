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

void show(const Run& measured, judge::Verdict verdict, Format format) {
  if (format == Format::table) {
    print(report::render_run(measured, format) + "\n");
    // With no baseline, the new rows would only repeat that table.
    std::erase_if(verdict.rows, [&](const judge::Row& row) {
      return !verdict.has_baseline && row.verdict == judge::RowVerdict::added && !row.blocks;
    });
  }
  print(report::render_verdict(verdict, format));
}

ExitStatus run_job(const Arguments& arguments) {
  const Format format = format_from(arguments);
  const flows::CiOptions options{measuring_from(arguments),           arguments.value("--out"),
                                 arguments.value("--benchmark-name"), !arguments.has("--no-publish"),
                                 arguments.has("--dry-run"),          arguments.has("--bisect")};
  flows::Project project = job_project_from(arguments);
  project.budget = duration_flag(arguments, "--budget").value_or(project.config.budget);
  project.event.baseline = arguments.value("--baseline").value_or(project.event.baseline);
  return flows::run_ci(project, options, [&](const Run& measured, const judge::Verdict& verdict) {
    show(measured, verdict, format);
  });
}

ExitStatus handle_ci(const Arguments& arguments) {
  // From the event alone, as the fault may be in pawl.yml.
  const auto tell_github = [&] {
    flows::publish_error(flows::publish_target_of(flows::read_github_event(), arguments.has("--dry-run")));
  };
  return run_as_job([&] { return run_job(arguments); },
                    [&] {
                      if (!arguments.has("--no-publish")) tell_github();
                    });
}

}  // namespace

Subcommand ci_command() {
  const Options own{
      {"--out", Takes::value, "FOLDER",
       "For the results, verdict, comment, HUD file and profiles (default: .pawl/out)"},
      {"--baseline", Takes::value, "REV", "Compare with this branch, tag or commit"},
      {"--bisect", Takes::nothing, "", "On a schedule, find the commit of each alert"},
      {"--no-publish", Takes::nothing, "", "Leave the comment, status and alerts to a later job"}};
  return {"ci", "The whole job: run, store, judge, comment and export", "pawl ci",
          measuring_options() + budget_option() + own + job_options() + report_options(), handle_ci};
}

}  // namespace pawl::cli
