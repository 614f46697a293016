#include "flows/doctor/doctor.h"

#include "cli/commands.h"
#include "cli/flags/common.h"

namespace pawl::cli {
namespace {

ExitStatus handle_doctor(const Arguments& arguments) {
  const Format format = format_from(arguments);
  const std::vector<flows::doctor::CheckResult> findings = flows::doctor::examine(
      {.config_file = arguments.value("--config"),
       .project = arguments.value("--project"),
       .noise_time = parse_duration(arguments.value("--max-time").value_or("3s"), "--max-time")});
  print(flows::doctor::render_checks(findings, format));
  return flows::doctor::status_of(findings);
}

}  // namespace

Subcommand doctor_command() {
  const Options own{{"--max-time", Takes::value, "DURATION", "How long to measure the noise (default: 3s)"}};
  return {"doctor", "Check this machine and project, and say how to fix what is wrong",
          "pawl doctor --max-time 20s", own + report_options(), handle_doctor};
}

}  // namespace pawl::cli
