// The flags that `dashboard` and `serve` share.
#pragma once

#include "cli/flags/common.h"
#include "dashboard_export/documents/dashboard_data.h"

namespace pawl::cli {

struct DashboardArguments : ProjectArguments {
  Given commits;
  Given hardware;
};
[[nodiscard]] Flags dashboard_flags(DashboardArguments& arguments);
[[nodiscard]] dashboard::DataOptions dashboard_options_from(const DashboardArguments& arguments);

}  // namespace pawl::cli
