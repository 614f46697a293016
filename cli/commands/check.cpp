#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/compare/stored_runs.h"

namespace pawl::cli {
namespace {

ExitStatus handle_check(const Arguments& arguments) {
  const Format format = format_from(arguments);
  const flows::Project project = project_from(arguments);
  return report(flows::check(project, arguments.value("revision").value_or("HEAD"),
                             arguments.value("--hardware"), judging_from(arguments, project)),
                format, project);
}

}  // namespace

Subcommand check_command() {
  const Options own{{"revision", Takes::value, "REV", "A stored revision (default: HEAD)"}};
  return {"check", "Judge a stored revision against its baseline", "pawl check --format json > verdict.json",
          own + judging_options(), handle_check};
}

}  // namespace pawl::cli
