#include "flows/compare/ab.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"
#include "core/io/log.h"
#include "flows/project/output_folder.h"

namespace pawl::cli {
namespace {

struct AbArguments : MeasuringArguments, ProfileArguments, ReportArguments {
  std::string base;
  std::string head;
  bool commands = false;
  bool setups = false;
};

ExitStatus finish_ab(const judge::Verdict& verdict, Format format, const flows::Project& project) {
  const bool has_cause =
      std::ranges::any_of(verdict.rows, [](const judge::Row& row) { return row.cause.has_value(); });
  if (has_cause && flows::write_flame_graph(verdict, project.folder("out")))
    inform("flame graph: " + shown_path(project.folder("out") / flows::kFlameGraphFile));
  return print_verdict(verdict, format, project);
}

ExitStatus handle_ab(const AbArguments& arguments) {
  const Format format = format_from(arguments);
  flows::MeasureOptions options = measuring_from(arguments);
  const std::optional<Seconds> budget = budget_from(arguments);
  flows::Project project = project_from(arguments);
  options.request.profile = profiles_from(arguments, project);
  if (arguments.commands && arguments.setups)
    throw InputError("--setups", "it cannot go with --commands; give one of them");
  if (arguments.setups) {
    project.budget = budget.value_or(project.config.budget);
    return finish_ab(flows::compare_setups(project, arguments.base, arguments.head, options), format,
                     project);
  }
  if (arguments.commands) {
    if (!options.request.profile.folder.empty())
      throw InputError("--commands", "only workers' cases are profiled; leave out the flags for profiles");
    if (!arguments.selection.empty()) throw InputError("--commands takes two commands; put each in quotes");
    if (budget) project.budget = project.config.case_budget = *budget;
    return print_verdict(flows::compare_commands(project, arguments.base, arguments.head, options), format,
                         project);
  }
  if (!arguments.config)
    project.config = project.config_at(flows::commit_named(project, arguments.head)).value_or(project.config);
  project.budget = budget.value_or(project.config.budget);
  return finish_ab(flows::compare_revisions(project, arguments.base, arguments.head, options), format,
                   project);
}

}  // namespace

Subcommand ab_command() {
  const auto arguments = std::make_shared<AbArguments>();
  const Flags own{
      {"base", &arguments->base, "REV", "What to compare with", Need::required},
      {"head", &arguments->head, "REV", "What to judge", Need::required},
      {"--commands", &arguments->commands, "", "The two are shell commands, to be timed whole"},
      {"--setups", &arguments->setups, "", "The two are shell commands that set up one revision"}};
  return {"ab", "Build two revisions and time them by turns", "pawl ab main HEAD 'softmax_*'",
          own + measuring_flags(*arguments) + profile_flags(*arguments) + budget_flags(*arguments) +
              report_flags(*arguments),
          [arguments] { return handle_ab(*arguments); }};
}

}  // namespace pawl::cli
