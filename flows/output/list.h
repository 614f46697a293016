// The output of `pawl list`.
#pragma once

#include <string>

#include "core/text/output_format.h"
#include "runner/plan/plan.h"

namespace pawl::flows {

// Renders a row for each case, and one for each command, whose cases are not known before it runs.
[[nodiscard]] std::string render_plan(const runner::Plan& plan, Format format);

}  // namespace pawl::flows
