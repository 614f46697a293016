// The nightly of a project that has history, which finds level changes in the stored runs.
#pragma once

#include "flows/nightly/alert_delivery.h"
#include "flows/nightly/nightly.h"
#include "flows/project/optional_store.h"
#include "regress/report/nightly_report.h"

namespace pawl::flows {

// Returns nothing if history is off, or goes off before any alert has changed.
[[nodiscard]] std::optional<report::NightlyReport> nightly_with_history(const Project& project,
                                                                        const NightlyOptions& options,
                                                                        OptionalStore& history,
                                                                        Announcer& announcer);

}  // namespace pawl::flows
