// The commands that list, acknowledge, close and bisect alerts. An id may be cut short, and an id that fits
// no alert throws InputError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/bisect/bisect.h"
#include "regress/judge/alerts/alerts.h"

namespace pawl::flows {

// Lists the alerts, oldest first. GitHub's issues are read too, unless the store is an external one.
[[nodiscard]] std::vector<judge::Alert> list_alerts(const Project& project,
                                                    const std::optional<std::string>& hardware,
                                                    bool with_closed);

// Acknowledges or closes an alert. Receivers hear of a closed alert from the next nightly run.
void settle_alert(const Project& project, const std::string& id, judge::AlertState state,
                  const std::string& reason);

// Bisects the alert's series over the alert's range. The rest of `request` says how to measure.
[[nodiscard]] Bisection bisect_alert(Project project, const judge::Alert& alert, BisectRequest request);
// Bisects the alert with this id. The store keeps the result for the next nightly run to announce.
[[nodiscard]] Bisection bisect_stored_alert(const Project& project, const std::string& id,
                                            const BisectRequest& request);

}  // namespace pawl::flows
