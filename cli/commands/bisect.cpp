#include "flows/bisect/bisect.h"

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"
#include "flows/nightly/alert_commands.h"

namespace pawl::cli {
namespace {

struct BisectArguments : MeasuringArguments, ReportArguments {
  std::string good;
  Given bad;
  bool restart = false;
};

ExitStatus handle_bisect(const BisectArguments& arguments) {
  const Format format = format_from(arguments);
  const flows::BisectRequest request{.good = arguments.good,
                                     .bad = arguments.bad.value_or(""),
                                     .measuring = measuring_from(arguments),
                                     .restart = arguments.restart};
  flows::Project project = project_from(arguments);
  project.budget = budget_from(arguments).value_or(project.config.budget);
  const bool names_alert = !arguments.bad;
  print(flows::render_bisection(names_alert ? flows::bisect_stored_alert(project, request.good, request)
                                            : flows::bisect(project, request),
                                format));
  return ExitStatus::passed;
}

}  // namespace

Subcommand bisect_command() {
  const auto arguments = std::make_shared<BisectArguments>();
  const Flags own{{"good", &arguments->good, "GOOD|ALERT",
                   "A revision without the change; or, alone, an alert", Need::required},
                  {"bad", &arguments->bad, "BAD", "A later revision with it"},
                  {"--restart", &arguments->restart, "", "Forget what an interrupted bisection measured"}};
  return {"bisect", "Find the commit behind a regression", "pawl bisect v1.4 main 'softmax_*'",
          own + past_measuring_flags(*arguments) + budget_flags(*arguments) + report_flags(*arguments),
          [arguments] { return handle_bisect(*arguments); }};
}

}  // namespace pawl::cli
