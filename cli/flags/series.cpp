#include "cli/flags/series.h"

namespace pawl::cli {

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

}  // namespace pawl::cli
