#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/series.h"
#include "core/io/log.h"
#include "flows/history/detect_report.h"

namespace pawl::cli {
namespace {

struct BacktestArguments : SeriesArguments {
  bool last = false;
  Given tolerance;
};

ExitStatus handle_backtest(const BacktestArguments& arguments) {
  const Format format = format_from(arguments);
  const bool only_last = arguments.last;
  std::optional<double> tolerance;
  if (const Given& text = arguments.tolerance) tolerance = parse_tolerance(*text, "", "--tolerance");
  const std::vector<flows::Series> series = series_from(arguments);
  const std::vector<flows::Replay> replays = flows::replay_gate(series, tolerance, only_last);
  print(flows::render_replays(replays, format, !only_last));
  if (!replays.empty()) inform(flows::replay_summary(replays));
  return ExitStatus::passed;
}

}  // namespace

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
