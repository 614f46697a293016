// Alerts in words. All of it is plain text that may quote users' text.
#pragma once

#include <string>
#include <vector>

#include "regress/judge/alerts/alerts.h"
#include "regress/report/table.h"

namespace pawl::report {

// "51ab123..9f2c456 (3 commits)", or the one commit to blame.
[[nodiscard]] std::string alert_range(const judge::Alert& alert);
// "time of softmax +12.2% and 2 more at 9f2c456".
[[nodiscard]] std::string alert_title(const judge::Alert& alert);
// What a bisection and a person said, and where it recovered.
[[nodiscard]] std::vector<std::string> alert_details(const judge::Alert& alert);

// Without the columns that no move fills.
[[nodiscard]] Table level_change_table(const std::vector<judge::LevelChange>& changes, bool with_hardware);

// A line or a row for each.
[[nodiscard]] std::string render_alerts(const std::vector<judge::Alert>& alerts, Format format);

}  // namespace pawl::report
