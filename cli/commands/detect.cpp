// The commands that analyse series: `detect` and `backtest`.
#include "flows/history/detect.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/history/detect_report.h"

namespace pawl::cli {
namespace {

struct SeriesArguments : ReportArguments {
  std::vector<std::string> sources;
  Given better;
  Given metric;
  Given hardware;
};

Flags series_flags(SeriesArguments& arguments) {
  return Flags{{"sources", &arguments.sources, "FILE.csv|GLOB",
                "A series,index,value file (- is standard input), or stored cases (default: all)"},
               {"--better", &arguments.better, "lower|higher",
                "The direction of a file's values (default: lower)"},
               {"--metric", &arguments.metric, "NAME", "Only this stored metric"}} +
         hardware_filter_flag(arguments.hardware) + report_flags(arguments);
}

std::vector<flows::Series> series_from(const SeriesArguments& arguments) {
  flows::SeriesRequest request{
      .sources = arguments.sources, .hardware = arguments.hardware, .metric = arguments.metric};
  if (const Given& better = arguments.better) request.better = kBetterWords.parse(*better, "--better");
  return flows::load_series(request, [&] { return project_from(arguments); });
}

struct DetectArguments : SeriesArguments {
  Given min_change;
};

ExitStatus handle_detect(const DetectArguments& arguments) {
  const Format format = format_from(arguments);
  const double min_change = parse_tolerance(arguments.min_change.value_or("1%"), "", "--min-change");
  const std::vector<flows::Series> series = series_from(arguments);
  const std::vector<flows::SeriesChangePoint> shifts = flows::find_change_points(series, min_change);
  print_in_pieces(format,
                  [&](const report::TextSink& sink) { flows::write_change_points(shifts, format, sink); });
  if (!series.empty())
    inform(count_of(shifts.size(), "change point") + " in " + std::to_string(series.size()) + " series");
  return ExitStatus::passed;
}

struct BacktestArguments : SeriesArguments {
  bool last = false;
  Given tolerance;
};

ExitStatus handle_backtest(const BacktestArguments& arguments) {
  const Format format = format_from(arguments);
  std::optional<double> tolerance;
  if (const Given& text = arguments.tolerance) tolerance = parse_tolerance(*text, "", "--tolerance");
  const std::vector<flows::Series> series = series_from(arguments);
  print_in_pieces(format, [&](const report::TextSink& sink) {
    flows::ReplayReport report(format, !arguments.last, sink);
    flows::replay_gate(series, tolerance, arguments.last,
                       [&](const flows::Replay& replay) { report.add(replay); });
    report.finish();
    if (!series.empty()) inform(report.summary());
  });
  return ExitStatus::passed;
}

}  // namespace

Subcommand detect_command() {
  const auto arguments = std::make_shared<DetectArguments>();
  const Flags own{
      {"--min-change", &arguments->min_change, "PERCENT", "The smallest shift to report (default: 1%)"}};
  return {"detect", "Find where series moved to a new level", "pawl detect history.csv",
          own + series_flags(*arguments), [arguments] { return handle_detect(*arguments); }};
}

Subcommand backtest_command() {
  const auto arguments = std::make_shared<BacktestArguments>();
  const Flags own{{"--last", &arguments->last, "", "Judge only the last point of each series"},
                  {"--tolerance", &arguments->tolerance, "PERCENT",
                   "For every series (default: 1% for a file, else pawl.yml's)"}};
  return {"backtest", "Replay the history gate, to see what a tolerance would have flagged",
          "pawl backtest 'softmax_*' --metric time --tolerance 2%", own + series_flags(*arguments),
          [arguments] { return handle_backtest(*arguments); }};
}

}  // namespace pawl::cli
