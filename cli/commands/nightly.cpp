#include "flows/nightly/nightly.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"
#include "flows/github/runner_env.h"

namespace pawl::cli {
namespace {

ExitStatus handle_nightly(const Arguments& arguments) {
  const flows::NightlyOptions options{.measuring = {.hardware = arguments.value("--hardware")},
                                      .output_folder = arguments.value("--out"),
                                      .hardware = arguments.value("--hardware"),
                                      .bisect = arguments.has("--bisect"),
                                      .dry_run = arguments.has("--dry-run"),
                                      .format = format_from(arguments)};
  flows::Project project = project_from(arguments);
  project.budget = duration_flag(arguments, "--budget").value_or(project.config.budget);
  const flows::NightlyOutcome outcome = flows::run_nightly(project, options);
  flows::append_job_summary(outcome.markdown);
  print(outcome.text);
  return outcome.status;
}

}  // namespace

Subcommand nightly_command() {
  const Options own{
      {"--out", Takes::value, "FOLDER", "For each hardware's Markdown and JSON report (default: .pawl/out)"},
      {"--bisect", Takes::nothing, "", "Find the commit of each open alert that lacks one"},
      {"--dry-run", Takes::nothing, "", "Print what would be sent, and change no alert"}};
  return {"nightly", "Report what moved on the baseline branch, and open and close alerts",
          "pawl nightly --bisect", own + budget_option() + hardware_filter_option() + report_options(),
          handle_nightly};
}

}  // namespace pawl::cli
