#include "cli/flags/series.h"

#include "cli/flags/common.h"

namespace pawl::cli {

Options series_options() {
  return Options{
             {"sources", Takes::values, "FILE.csv|GLOB",
              "A series,index,value file (- is standard input), or stored cases (default: all)"},
             {"--better", Takes::value, "lower|higher", "The direction of a file's values (default: lower)"},
             {"--metric", Takes::value, "NAME", "Only this stored metric"}} +
         hardware_filter_option() + report_options();
}

std::vector<flows::Series> series_from(const Arguments& arguments) {
  flows::SeriesRequest request{.sources = arguments.values("sources"),
                               .hardware = arguments.value("--hardware"),
                               .metric = arguments.value("--metric")};
  if (const auto better = arguments.value("--better"))
    request.better = kBetterWords.parse(*better, "--better");
  return flows::load_series(request, [&] { return project_from(arguments); });
}

}  // namespace pawl::cli
