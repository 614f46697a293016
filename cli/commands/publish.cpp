#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/job.h"
#include "flows/shards/publish_job.h"
#include "regress/report/verdict_report.h"

namespace pawl::cli {
namespace {

struct PublishArguments : JobArguments {
  std::string folder;
  Given out;
};

ExitStatus handle_publish(const PublishArguments& arguments) {
  return run_as_job([&] {
    const Format format = format_from(arguments);
    const flows::PublishOptions options{arguments.folder, arguments.out, arguments.dry_run};
    return flows::run_publish(job_project_from(arguments), options, [&](const judge::Verdict& verdict) {
      print(report::render_verdict(verdict, format));
    });
  });
}

}  // namespace

Subcommand publish_command() {
  const auto arguments = std::make_shared<PublishArguments>();
  const Flags own{{"folder", &arguments->folder, "FOLDER",
                   "Holds the output folders of one or more `pawl ci` jobs", Need::required},
                  {"--out", &arguments->out, "FOLDER", "Also write the merged verdict and comment there"}};
  return {"publish", "Merge other jobs' verdicts, and post the comment and the commit status",
          "pawl publish artifacts", own + job_flags(*arguments),
          [arguments] { return handle_publish(*arguments); }};
}

}  // namespace pawl::cli
