#include "flows/doctor/doctor.h"

#include "cli/commands.h"
#include "cli/flags/common.h"

namespace pawl::cli {
namespace {

struct DoctorArguments : ReportArguments {
  Given max_time;
};

ExitStatus handle_doctor(const DoctorArguments& arguments) {
  const Format format = format_from(arguments);
  const std::vector<flows::doctor::CheckResult> results =
      flows::doctor::examine({.config_file = arguments.config,
                              .project = arguments.project,
                              .noise_time = parse_duration(arguments.max_time.value_or("3s"), "--max-time")});
  print(flows::doctor::render_checks(results, format));
  return flows::doctor::status_of(results);
}

}  // namespace

Subcommand doctor_command() {
  const auto arguments = std::make_shared<DoctorArguments>();
  const Flags own{
      {"--max-time", &arguments->max_time, "DURATION", "How long to measure the noise (default: 3s)"}};
  return {"doctor", "Check this machine and project, and say how to fix what is wrong",
          "pawl doctor --max-time 20s", own + report_flags(*arguments),
          [arguments] { return handle_doctor(*arguments); }};
}

}  // namespace pawl::cli
