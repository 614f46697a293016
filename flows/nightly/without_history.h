// The nightly of a project that has no history, which finds level changes by one paired run.
#pragma once

#include "flows/nightly/alert_delivery.h"
#include "flows/nightly/nightly.h"
#include "regress/report/nightly_report.h"

namespace pawl::flows {

// Pairs the checkout's commit with the previous night's. `why` says why history is off.
[[nodiscard]] report::NightlyReport nightly_without_history(const Project& project,
                                                            const NightlyOptions& options,
                                                            const std::string& why, Announcer& announcer);

}  // namespace pawl::flows
