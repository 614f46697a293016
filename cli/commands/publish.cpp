#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/job.h"
#include "flows/shards/publish_job.h"
#include "regress/report/verdict_report.h"

namespace pawl::cli {
namespace {

ExitStatus handle_publish(const Arguments& arguments) {
  return run_as_job([&] {
    const Format format = format_from(arguments);
    const flows::PublishOptions options{arguments.required("folder"), arguments.value("--out"),
                                        arguments.has("--dry-run")};
    return flows::run_publish(job_project_from(arguments), options, [&](const judge::Verdict& verdict) {
      print(report::render_verdict(verdict, format));
    });
  });
}

}  // namespace

Subcommand publish_command() {
  const Options own{
      {"folder", Takes::value, "FOLDER", "Holds the output folders of one or more `pawl ci` jobs", true},
      {"--out", Takes::value, "FOLDER", "Also write the merged verdict and comment there"}};
  return {"publish", "Merge other jobs' verdicts, and post the comment and the commit status",
          "pawl publish artifacts", own + job_options() + report_options(), handle_publish};
}

}  // namespace pawl::cli
