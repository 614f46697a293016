#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/history/whole_history.h"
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
  print_in_pieces(format, [&](const report::TextSink& sink) {
    report::HistoryReport report(format, sink);
    flows::visit_history(project, query, [&](const Run& run) { report.add(run); });
    report.finish(project.config.rules);
  });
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
