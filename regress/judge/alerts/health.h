// What the nightly report says of series and cases that raise no alert.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "regress/judge/alerts/alert_series.h"

namespace pawl::judge {

struct Remark {
  SeriesId series;  // A remark on a case has no metric, and a remark on hardware has no case either.
  std::string text;
  std::string commit;  // Where drift began, the toolchain changed, or a series last reported.
  std::optional<double> change;
};

struct Health {
  std::vector<Remark> drift;
  std::vector<Remark> flaky;
  std::vector<Remark> failing;
  std::vector<Remark> stopped;
  std::vector<Remark> toolchains;  // The changes of toolchain that no earlier nightly has seen.
};

// Hosted runners draw their processors from a pool, so there a series may go on under another hardware key.
enum class Processors { fixed, rotating };

[[nodiscard]] Health check_health(const Timeline& timeline, const std::vector<AlertSeries>& watched,
                                  Processors processors = Processors::fixed);

}  // namespace pawl::judge
