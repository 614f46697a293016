// The flags that `dashboard` and `serve` share.
#pragma once

#include "cli/subcommand.h"
#include "dashboard_export/documents/dashboard_data.h"

namespace pawl::cli {

[[nodiscard]] Options dashboard_options();
[[nodiscard]] dashboard::DataOptions dashboard_options_from(const Arguments& arguments);

}  // namespace pawl::cli
