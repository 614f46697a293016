#include "flows/nightly/nightly.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"
#include "flows/github/runner_env.h"

namespace pawl::cli {
namespace {

struct NightlyArguments : BudgetArguments, ReportArguments {
  Given out;
  bool bisect = false;
  bool dry_run = false;
  Given hardware;
};

ExitStatus handle_nightly(const NightlyArguments& arguments) {
  const flows::NightlyOptions options{
      .measuring = {.hardware = arguments.hardware, .seed = seed_from(arguments)},
      .output_folder = arguments.out,
      .hardware = arguments.hardware,
      .bisect = arguments.bisect,
      .dry_run = arguments.dry_run,
      .format = format_from(arguments)};
  flows::Project project = project_from(arguments);
  project.budget = budget_from(arguments).value_or(project.config.budget);
  const flows::NightlyOutcome outcome = flows::run_nightly(project, options);
  flows::append_job_summary(outcome.markdown);
  print(outcome.text);
  return outcome.status;
}

}  // namespace

Subcommand nightly_command() {
  const auto arguments = std::make_shared<NightlyArguments>();
  const Flags own{{"--out", &arguments->out, "FOLDER",
                   "For each hardware's Markdown and JSON report (default: .pawl/out)"},
                  {"--bisect", &arguments->bisect, "", "Find the commit of each open alert that lacks one"},
                  {"--dry-run", &arguments->dry_run, "", "Print what would be sent, and change no alert"}};
  return {
      "nightly", "Report what moved on the baseline branch, and open and close alerts",
      "pawl nightly --bisect",
      own + budget_flags(*arguments) + hardware_filter_flag(arguments->hardware) + report_flags(*arguments),
      [arguments] { return handle_nightly(*arguments); }};
}

}  // namespace pawl::cli
