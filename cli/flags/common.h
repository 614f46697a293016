// Flags that several commands share.
#pragma once

#include <string_view>

#include "cli/parser.h"
#include "core/text/output_format.h"
#include "flows/project/project.h"
#include "regress/judge/judge.h"
#include "regress/report/table.h"

namespace pawl::cli {

// Writes to standard output. Throws EnvironmentError if that fails.
void print(std::string_view data);
// Prints what `write` gives its sink, and ends `write` early if the reader goes away.
void print_in_pieces(Format format, const std::function<void(const report::TextSink&)>& write);

struct ProjectArguments {
  Given config;
  Given project;
};
[[nodiscard]] Flags project_flags(ProjectArguments& arguments);
[[nodiscard]] flows::Project project_from(const ProjectArguments& arguments);

struct ReportArguments : ProjectArguments {
  Given format;
};
[[nodiscard]] Flags report_flags(ReportArguments& arguments);
[[nodiscard]] Format format_from(const ReportArguments& arguments);

[[nodiscard]] Flags hardware_filter_flag(Given& hardware);
[[nodiscard]] Flags benchmark_name_flag(Given& name);

// Prints the verdict, and returns its exit status.
ExitStatus print_verdict(const judge::Verdict& verdict, Format format, const flows::Project& project);

[[nodiscard]] int pull_request_number(const std::string& text);

}  // namespace pawl::cli
