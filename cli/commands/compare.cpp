#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/compare/stored_runs.h"

namespace pawl::cli {
namespace {

struct CompareArguments : JudgingArguments {
  std::string base;
  std::string head;
  bool update = false;
};

ExitStatus handle_compare(const CompareArguments& arguments) {
  const Format format = format_from(arguments);
  const flows::Project project = project_from(arguments);
  return print_verdict(flows::compare(project, arguments.base, arguments.head, arguments.hardware,
                                      judging_from(arguments, project), arguments.update),
                       format, project);
}

}  // namespace

Subcommand compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  const Flags own{
      {"base", &arguments->base, "FILE or REV", "What to compare with; also expected_results.csv",
       Need::required},
      {"head", &arguments->head, "FILE or REV", "What to judge", Need::required},
      {"--update", &arguments->update, "", "Rewrite the expected results that are outside their margins"}};
  return {"compare", "Judge two result files, or two stored revisions", "pawl compare before.json after.json",
          own + judging_flags(*arguments), [arguments] { return handle_compare(*arguments); }};
}

}  // namespace pawl::cli
