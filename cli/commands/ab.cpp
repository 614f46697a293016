#include "flows/compare/ab.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/profiling.h"
#include "cli/flags/selection.h"

namespace pawl::cli {
namespace {

ExitStatus handle_ab(const Arguments& arguments) {
  const Format format = format_from(arguments);
  flows::MeasureOptions options = measuring_from(arguments);
  const std::optional<Seconds> budget = duration_flag(arguments, "--budget");
  const std::string& base = arguments.required("base");
  const std::string& head = arguments.required("head");
  flows::Project project = project_from(arguments);
  options.request.profile = profiles_from(arguments, project);
  if (arguments.has("--commands")) {
    if (!options.request.profile.folder.empty())
      throw InputError("--commands", "only workers' cases are profiled; leave out the flags for profiles");
    if (arguments.has("selection")) throw InputError("--commands takes two commands; put each in quotes");
    if (budget) project.budget = project.config.case_budget = *budget;
    return report(flows::compare_commands(project, base, head, options), format, project);
  }
  if (!arguments.has("--config"))
    project.config = project.config_at(flows::commit_named(project, head)).value_or(project.config);
  project.budget = budget.value_or(project.config.budget);
  return report(flows::compare_revisions(project, base, head, options), format, project);
}

}  // namespace

Subcommand ab_command() {
  const Options own{{"base", Takes::value, "REV", "What to compare with", true},
                    {"head", Takes::value, "REV", "What to judge", true},
                    {"--commands", Takes::nothing, "", "The two are shell commands, to be timed whole"}};
  return {"ab", "Build two revisions and time them by turns", "pawl ab main HEAD 'softmax_*'",
          own + measuring_options() + profile_options() + budget_option() + report_options(), handle_ab};
}

}  // namespace pawl::cli
