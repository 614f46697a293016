#include "cli/flags/dashboard.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/dashboard/static_site.h"

namespace pawl::cli {
namespace {

ExitStatus handle_dashboard(const Arguments& arguments) {
  const std::string& folder = arguments.required("folder");
  if (folder.empty()) throw InputError("the folder's name is empty; name one, such as site");
  flows::write_static_site(project_from(arguments), dashboard_options_from(arguments), folder);
  return ExitStatus::passed;
}

}  // namespace

Subcommand dashboard_command() {
  const Options own{
      {"folder", Takes::value, "FOLDER", "Where index.html goes; other files there stay", true}};
  return {"dashboard", "Write the dashboard as a static site", "pawl dashboard site",
          own + dashboard_options(), handle_dashboard};
}

}  // namespace pawl::cli
