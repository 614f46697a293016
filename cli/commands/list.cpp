#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"

namespace pawl::cli {
namespace {

struct ListArguments : MeasuringArguments, ReportArguments {};

ExitStatus handle_list(const ListArguments& arguments) {
  return list_cases(project_from(arguments), measuring_from(arguments), format_from(arguments));
}

}  // namespace

Subcommand list_command() {
  const auto arguments = std::make_shared<ListArguments>();
  return {"list", "Show the cases that would run", "pawl list 'softmax_*' --tag short",
          selection_flags(*arguments) + report_flags(*arguments),
          [arguments] { return handle_list(*arguments); }};
}

}  // namespace pawl::cli
