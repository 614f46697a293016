// The flags that choose cases and say how to measure them.
#pragma once

#include "cli/subcommand.h"
#include "core/text/output_format.h"
#include "flows/project/measure.h"

namespace pawl::cli {

[[nodiscard]] Options case_options();
// These, and a job's place in a matrix.
[[nodiscard]] Options selection_options();
// These and the selection's.
[[nodiscard]] Options measuring_options();
[[nodiscard]] flows::MeasureOptions measuring_from(const Arguments& arguments);

[[nodiscard]] Options budget_option();
[[nodiscard]] std::optional<Seconds> duration_flag(const Arguments& arguments, const std::string& flag);

ExitStatus list_cases(const flows::Project& project, const flows::MeasureOptions& options, Format format);

}  // namespace pawl::cli
