// Flags that several commands share.
#pragma once

#include <string_view>

#include "cli/subcommand.h"
#include "core/text/output_format.h"
#include "flows/project/project.h"
#include "regress/judge/judge.h"

namespace pawl::cli {

// To standard output. Throws EnvironmentError if it cannot be written.
void print(std::string_view data);

[[nodiscard]] Options project_options();
[[nodiscard]] flows::Project project_from(const Arguments& arguments);

// These and the project's.
[[nodiscard]] Options report_options();
[[nodiscard]] Format format_from(const Arguments& arguments);

[[nodiscard]] Options hardware_filter_option();
[[nodiscard]] Options benchmark_name_option();

// These, the hardware filter and the report's.
[[nodiscard]] Options judging_options();
[[nodiscard]] judge::JudgeOptions judging_from(const Arguments& arguments, const flows::Project& project);
// Prints the verdict, and gives its exit status.
ExitStatus report(const judge::Verdict& verdict, Format format, const flows::Project& project);

[[nodiscard]] int pull_request_number(const std::string& text);

}  // namespace pawl::cli
