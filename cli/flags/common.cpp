#include "cli/flags/common.h"

#include <fmt/core.h>
#include <unistd.h>
#include <cerrno>

#include "cli/sanitize_output.h"
#include "core/io/fd_write.h"
#include "core/text/text.h"
#include "flows/compare/baseline.h"
#include "regress/report/verdict_report.h"

namespace pawl::cli {

void print(std::string_view data) {
  // A reader such as `head` has had all that it wanted.
  if (append_all_or_nothing(STDOUT_FILENO, safe_for_standard_output(data)) || errno == EPIPE) return;
  throw EnvironmentError(fmt::format(
      "cannot write to standard output: {}; send it to a place with free space", system_error_text()));
}

Options project_options() {
  return {{"--config", Takes::value, "FILE", "The configuration (default: the nearest pawl.yml)"},
          {"--project", Takes::value, "NAME", "The project's name in the store"}};
}

flows::Project project_from(const Arguments& arguments) {
  return flows::open_project(arguments.value("--config"), arguments.value("--project"));
}

Options report_options() {
  return Options{
             {"--format", Takes::value, "table|json|markdown|csv", "The report's format (default: table)"}} +
         project_options();
}

Format format_from(const Arguments& arguments) {
  return kFormatWords.parse(arguments.value("--format").value_or("table"), "--format");
}

Options hardware_filter_option() {
  return {{"--hardware", Takes::value, "NAME", "Only stored runs on this hardware (default: all)"}};
}

Options benchmark_name_option() {
  return {{"--benchmark-name", Takes::value, "NAME", "The benchmark's name in HUD records"}};
}

Options judging_options() {
  return Options{
             {"--better", Takes::value, "lower|higher", "The direction of metrics that state and imply none"},
             {"--ignore-environment", Takes::nothing, "", "Judge across different hardware and toolchains"}} +
         hardware_filter_option() + report_options();
}

judge::JudgeOptions judging_from(const Arguments& arguments, const flows::Project& project) {
  judge::JudgeOptions options = flows::judge_options(project);
  if (const auto better = arguments.value("--better"))
    options.better = kBetterWords.parse(*better, "--better");
  options.ignore_environment = arguments.has("--ignore-environment");
  return options;
}

ExitStatus report(const judge::Verdict& verdict, Format format, const flows::Project& project) {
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
