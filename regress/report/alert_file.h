// An alert as JSON: in the store, in its issue, for webhooks and in the nightly report.
#pragma once

#include <string>

#include "core/text/json.h"
#include "regress/judge/alerts/alerts.h"

namespace pawl::report {

[[nodiscard]] nlohmann::ordered_json series_json(const SeriesId& series);
[[nodiscard]] nlohmann::ordered_json level_change_json(const judge::LevelChange& change);
[[nodiscard]] nlohmann::ordered_json alert_json(const judge::Alert& alert);

// Returns the alert's JSON on one line.
[[nodiscard]] std::string alert_text(const judge::Alert& alert);
// Throws InputError.
[[nodiscard]] judge::Alert parse_alert(const std::string& text, const std::string& source_name);

}  // namespace pawl::report
