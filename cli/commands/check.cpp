#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/compare/stored_runs.h"

namespace pawl::cli {
namespace {

struct CheckArguments : JudgingArguments {
  Given revision;
};

ExitStatus handle_check(const CheckArguments& arguments) {
  const Format format = format_from(arguments);
  const flows::Project project = project_from(arguments);
  return print_verdict(flows::check(project, arguments.revision.value_or("HEAD"), arguments.hardware,
                                    judging_from(arguments, project)),
                       format, project);
}

}  // namespace

Subcommand check_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  const Flags own{{"revision", &arguments->revision, "REV", "A stored revision (default: HEAD)"}};
  return {"check", "Judge a stored revision against its baseline", "pawl check --format json > verdict.json",
          own + judging_flags(*arguments), [arguments] { return handle_check(*arguments); }};
}

}  // namespace pawl::cli
