// The two ways in which a night finds level changes: in the stored runs, or by one paired run.
#pragma once

#include "flows/nightly/alert_delivery.h"
#include "flows/nightly/nightly.h"
#include "flows/project/optional_store.h"
#include "regress/report/nightly_report.h"

namespace pawl::flows {

// Returns nothing if history is off, has no earlier night, or goes off before any alert has changed.
[[nodiscard]] std::optional<report::NightlyReport> nightly_with_history(const Project& project,
                                                                        const NightlyOptions& options,
                                                                        OptionalStore& history,
                                                                        Announcer& announcer);

// Pairs the checkout's commit with the previous night's. `why` says why history is off.
[[nodiscard]] report::NightlyReport nightly_without_history(const Project& project,
                                                            const NightlyOptions& options,
                                                            const std::string& why, Announcer& announcer);

}  // namespace pawl::flows
