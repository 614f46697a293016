#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/compare/stored_runs.h"

namespace pawl::cli {
namespace {

ExitStatus handle_compare(const Arguments& arguments) {
  const Format format = format_from(arguments);
  const flows::Project project = project_from(arguments);
  return report(flows::compare(project, arguments.required("base"), arguments.required("head"),
                               arguments.value("--hardware"), judging_from(arguments, project),
                               arguments.has("--update")),
                format, project);
}

}  // namespace

Subcommand compare_command() {
  const Options own{
      {"base", Takes::value, "FILE or REV", "What to compare with; also expected_results.csv", true},
      {"head", Takes::value, "FILE or REV", "What to judge", true},
      {"--update", Takes::nothing, "", "Rewrite the expected results that are outside their margins"}};
  return {"compare", "Judge two result files, or two stored revisions", "pawl compare before.json after.json",
          own + judging_options(), handle_compare};
}

}  // namespace pawl::cli
