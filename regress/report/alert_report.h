// Alerts in words. Every result is plain text, which may quote users' text.
#pragma once

#include <string>
#include <vector>

#include "regress/judge/alerts/alerts.h"
#include "regress/report/table.h"

namespace pawl::report {

// Returns a range such as "51ab123..9f2c456 (3 commits)", or the one commit to blame.
[[nodiscard]] std::string alert_range(const judge::Alert& alert);
// Returns a title such as "time of softmax +12.2% and 2 more at 9f2c456".
[[nodiscard]] std::string alert_title(const judge::Alert& alert);
// Returns lines that say what a bisection found, what a person said, and where the alert recovered.
[[nodiscard]] std::vector<std::string> alert_details(const judge::Alert& alert);

enum class HardwareColumn { shown, hidden };
// The table leaves out any column that no level change fills.
[[nodiscard]] Table level_change_table(const std::vector<judge::LevelChange>& changes,
                                       HardwareColumn hardware);

// Each alert gets one line, or one row.
[[nodiscard]] std::string render_alerts(const std::vector<judge::Alert>& alerts, Format format);

}  // namespace pawl::report
