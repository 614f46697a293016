#include "cli/flags/common.h"

#include <fmt/core.h>
#include <unistd.h>
#include <cerrno>

#include "cli/sanitize_output.h"
#include "core/io/fd_write.h"
#include "core/text/text.h"
#include "regress/report/verdict_report.h"

namespace pawl::cli {

namespace {

// A closed pipe is no error, because a reader such as `head` has had all that it wanted.
bool print_if_read(std::string_view data, bool is_json) {
  if (append_all_or_nothing(STDOUT_FILENO, safe_for_standard_output(data, is_json))) return true;
  if (errno == EPIPE) return false;
  throw EnvironmentError(fmt::format(
      "cannot write to standard output: {}; send it to a place with free space", system_error_text()));
}

}  // namespace

void print(std::string_view data) { print_if_read(data, data.starts_with('{') || data.starts_with('[')); }

void print_in_pieces(Format format, const std::function<void(const report::TextSink&)>& write) {
  struct NoReader : std::exception {};
  try {
    write([format](std::string_view piece) {
      if (!print_if_read(piece, format == Format::json)) throw NoReader();
    });
  } catch (const NoReader&) {
    return;
  }
}

Flags project_flags(ProjectArguments& arguments) {
  return {{"--config", &arguments.config, "FILE", "The configuration (default: the nearest pawl.yml)"},
          {"--project", &arguments.project, "NAME", "The project's name in the store"}};
}

flows::Project project_from(const ProjectArguments& arguments) {
  return flows::open_project(arguments.config, arguments.project);
}

Flags report_flags(ReportArguments& arguments) {
  return Flags{{"--format", &arguments.format, "table|json|markdown|csv",
                "The report's format (default: table)"}} +
         project_flags(arguments);
}

Format format_from(const ReportArguments& arguments) {
  return kFormatWords.parse(arguments.format.value_or("table"), "--format");
}

Flags hardware_filter_flag(Given& hardware) {
  return {{"--hardware", &hardware, "NAME", "Only stored runs on this hardware (default: all)"}};
}

Flags benchmark_name_flag(Given& name) {
  return {{"--benchmark-name", &name, "NAME", "The benchmark's name in HUD records"}};
}

ExitStatus print_verdict(const judge::Verdict& verdict, Format format, const flows::Project& project) {
  print(report::render_verdict(verdict, format));
  return verdict.exit_status(project.config.on_undecided);
}

int pull_request_number(const std::string& text) {
  const int number = parse_integer(text.starts_with('#') ? text.substr(1) : text).value_or(0);
  if (number < 1)
    throw InputError("--pr", fmt::format("'{}' is not a pull request's number, such as 12", text));
  return number;
}

}  // namespace pawl::cli
