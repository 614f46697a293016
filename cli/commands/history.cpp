#include "flows/history/history.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "regress/report/history_report.h"

namespace pawl::cli {
namespace {

struct HistoryArguments : ReportArguments {
  std::vector<std::string> globs;
  Given metric;
  Given branch;
  Given hardware;
};

ExitStatus handle_history(const HistoryArguments& arguments) {
  const Format format = format_from(arguments);
  const store::HistoryQuery query{.globs = arguments.globs,
                                  .hardware = arguments.hardware,
                                  .metric = arguments.metric,
                                  .branch = arguments.branch};
  const flows::Project project = project_from(arguments);
  print(report::render_history(flows::read_history(project, query), project.config.rules, format));
  return ExitStatus::passed;
}

}  // namespace

Subcommand history_command() {
  const auto arguments = std::make_shared<HistoryArguments>();
  const Flags own{{"globs", &arguments->globs, "GLOB", "Names or cases (default: all)"},
                  {"--metric", &arguments->metric, "NAME", "Only this metric"},
                  {"--branch", &arguments->branch, "NAME", "Only runs on this branch"}};
  return {"history", "Show stored values, oldest first", "pawl history 'softmax_*' --metric time",
          own + hardware_filter_flag(arguments->hardware) + report_flags(*arguments),
          [arguments] { return handle_history(*arguments); }};
}

}  // namespace pawl::cli
