#include "flows/history/history.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "regress/report/history_report.h"

namespace pawl::cli {
namespace {

ExitStatus handle_history(const Arguments& arguments) {
  const Format format = format_from(arguments);
  const store::HistoryQuery query{.globs = arguments.values("globs"),
                                  .hardware = arguments.value("--hardware"),
                                  .metric = arguments.value("--metric"),
                                  .branch = arguments.value("--branch")};
  const flows::Project project = project_from(arguments);
  print(report::render_history(flows::read_history(project, query), project.config.rules, format));
  return ExitStatus::passed;
}

}  // namespace

Subcommand history_command() {
  const Options own{{"globs", Takes::values, "GLOB", "Names or cases (default: all)"},
                    {"--metric", Takes::value, "NAME", "Only this metric"},
                    {"--branch", Takes::value, "NAME", "Only runs on this branch"}};
  return {"history", "Show stored values, oldest first", "pawl history 'softmax_*' --metric time",
          own + hardware_filter_option() + report_options(), handle_history};
}

}  // namespace pawl::cli
