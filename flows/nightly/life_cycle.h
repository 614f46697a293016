// What one night does to the alerts, wherever they are kept: close, raise, bisect and announce.
#pragma once

#include <functional>
#include <vector>

#include "flows/nightly/alert_memory.h"
#include "flows/nightly/remeasure.h"
#include "regress/report/nightly_report.h"

namespace pawl::flows {

struct NightFindings {
  std::vector<judge::LevelChange> regressions;  // These level changes are proved, and not accepted.
  std::vector<judge::LevelChange> recoveries;   // Paired runs have proved these level changes undone.
  // Brings an alert's level change up to date with the stored runs. It is empty without history.
  std::function<void(judge::LevelChange&)> follow;
};

// Applies the findings to the memory's alerts, and lists the alerts in `night`. With a `bisector`, open
// alerts are bisected if `night` reports on their hardware. Returns false if the memory's update failed.
[[nodiscard]] bool advance_alerts(AlertMemory& memory, const NightFindings& findings,
                                  const judge::OrderedCommits& line, Remeasurer* bisector,
                                  report::NightlyReport& night);

}  // namespace pawl::flows
