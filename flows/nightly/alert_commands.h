// What people do with alerts. An id may be cut short. Each call throws InputError for one that fits no alert.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/bisect/bisect.h"
#include "regress/judge/alerts/alerts.h"

namespace pawl::flows {

// Oldest first: from the store, or without one from GitHub's issues.
[[nodiscard]] std::vector<judge::Alert> list_alerts(const Project& project,
                                                    const std::optional<std::string>& hardware,
                                                    bool with_closed);

// Receivers hear of a closed alert from the next nightly run.
void settle_alert(const Project& project, const std::string& id, judge::AlertState state,
                  const std::string& reason);

// Over the alert's range and series; the rest of `request` says how to measure.
[[nodiscard]] Bisection bisect_alert(Project project, const judge::Alert& alert, BisectRequest request);
// The same, and the store keeps the result for the next nightly run to announce.
[[nodiscard]] Bisection bisect_stored_alert(const Project& project, const std::string& id,
                                            const BisectRequest& request);

}  // namespace pawl::flows
