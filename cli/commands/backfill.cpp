#include "flows/backfill/backfill.h"

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"

namespace pawl::cli {
namespace {

struct BackfillArguments : MeasuringArguments, ReportArguments {
  std::string range;
  bool restart = false;
};

ExitStatus handle_backfill(const BackfillArguments& arguments) {
  const Format format = format_from(arguments);
  const flows::BackfillRequest request{arguments.range, measuring_from(arguments), budget_from(arguments),
                                       arguments.restart};
  print(flows::render_backfill(flows::backfill(project_from(arguments), request), format));
  return ExitStatus::passed;
}

}  // namespace

Subcommand backfill_command() {
  const auto arguments = std::make_shared<BackfillArguments>();
  const Flags own{
      {"range", &arguments->range, "OLD..NEW", "The commits, with both ends", Need::required},
      {"--budget", &arguments->budget, "DURATION",
       "Spend this long on finding what moved (default: measure every commit)"},
      {"--shard", &arguments->shard, "I/N", "Only part I of N of the commits"},
      {"--restart", &arguments->restart, "", "Compare again, and try again the commits that did not build"}};
  return {"backfill", "Measure past commits, and find what moved",
          "pawl backfill HEAD~200..HEAD --budget 30m",
          own + past_measuring_flags(*arguments) + report_flags(*arguments),
          [arguments] { return handle_backfill(*arguments); }};
}

}  // namespace pawl::cli
