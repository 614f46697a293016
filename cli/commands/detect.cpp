#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/series.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/history/detect_report.h"

namespace pawl::cli {
namespace {

struct DetectArguments : SeriesArguments {
  Given min_change;
};

ExitStatus handle_detect(const DetectArguments& arguments) {
  const Format format = format_from(arguments);
  const double min_change = parse_tolerance(arguments.min_change.value_or("1%"), "", "--min-change");
  const std::vector<flows::Series> series = series_from(arguments);
  const std::vector<flows::SeriesChangePoint> shifts = flows::find_change_points(series, min_change);
  print(flows::render_change_points(shifts, format));
  if (!series.empty())
    inform(count_of(shifts.size(), "change point") + " in " + std::to_string(series.size()) + " series");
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

}  // namespace pawl::cli
