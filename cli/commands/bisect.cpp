#include "flows/bisect/bisect.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"
#include "core/text/text.h"
#include "flows/nightly/alert_commands.h"

namespace pawl::cli {
namespace {

ExitStatus handle_bisect(const Arguments& arguments) {
  const Format format = format_from(arguments);
  const flows::BisectRequest request{.good = arguments.required("good"),
                                     .bad = arguments.value("bad").value_or(""),
                                     .measuring = measuring_from(arguments),
                                     .restart = arguments.has("--restart")};
  flows::Project project = project_from(arguments);
  project.budget = duration_flag(arguments, "--budget").value_or(project.config.budget);
  const bool names_alert = !arguments.has("bad");
  print(flows::render_bisection(names_alert ? flows::bisect_stored_alert(project, request.good, request)
                                            : flows::bisect(project, request),
                                format));
  return ExitStatus::passed;
}

// Without the flags that mean nothing where every commit is built and nothing is stored.
Options measuring_options_that_apply() {
  Options options = measuring_options();
  std::erase_if(options, [](const Option& option) {
    return contains({"--shard", "--machine", "--no-build", "--exit-on-accuracy-failure", "--benchmark-name"},
                    option.name);
  });
  return options;
}

}  // namespace

Subcommand bisect_command() {
  const Options own{
      {"good", Takes::value, "GOOD|ALERT", "A revision without the change; or, alone, an alert", true},
      {"bad", Takes::value, "BAD", "A later revision with it"},
      {"--restart", Takes::nothing, "", "Forget what an interrupted bisection measured"}};
  return {"bisect", "Find the commit behind a regression", "pawl bisect v1.4 main 'softmax_*'",
          own + measuring_options_that_apply() + budget_option() + report_options(), handle_bisect};
}

}  // namespace pawl::cli
