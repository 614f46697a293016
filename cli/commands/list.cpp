#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/selection.h"

namespace pawl::cli {
namespace {

ExitStatus handle_list(const Arguments& arguments) {
  return list_cases(project_from(arguments), measuring_from(arguments), format_from(arguments));
}

}  // namespace

Subcommand list_command() {
  return {"list", "Show the cases that would run", "pawl list 'softmax_*' --tag short",
          selection_options() + report_options(), handle_list};
}

}  // namespace pawl::cli
