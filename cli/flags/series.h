// The flags by which `detect` and `backtest` choose their series.
#pragma once

#include <string>
#include <vector>

#include "cli/flags/common.h"
#include "flows/history/detect.h"

namespace pawl::cli {

struct SeriesArguments : ReportArguments {
  std::vector<std::string> sources;
  Given better;
  Given metric;
  Given hardware;
};
[[nodiscard]] Flags series_flags(SeriesArguments& arguments);
[[nodiscard]] std::vector<flows::Series> series_from(const SeriesArguments& arguments);

}  // namespace pawl::cli
