// The flags that `dashboard` and `serve` share.
#pragma once

#include "cli/subcommand.h"
#include "dashboard_export/documents/dashboard_data.h"

namespace pawl::cli {

[[nodiscard]] Options survey_options();
[[nodiscard]] dashboard::SurveyOptions survey_from(const Arguments& arguments);

}  // namespace pawl::cli
