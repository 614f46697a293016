#include "cli/flags/dashboard.h"
#include "cli/commands.h"
#include "cli/flags/common.h"
#include "flows/dashboard/static_site.h"

namespace pawl::cli {
namespace {

struct StaticSiteArguments : DashboardArguments {
  std::string folder;
};

ExitStatus handle_dashboard(const StaticSiteArguments& arguments) {
  if (arguments.folder.empty()) throw InputError("the folder's name is empty; name one, such as site");
  flows::write_static_site(project_from(arguments), dashboard_options_from(arguments), arguments.folder);
  return ExitStatus::passed;
}

}  // namespace

Subcommand dashboard_command() {
  const auto arguments = std::make_shared<StaticSiteArguments>();
  const Flags own{{"folder", &arguments->folder, "FOLDER", "Where index.html goes; other files there stay",
                   Need::required}};
  return {"dashboard", "Write the dashboard as a static site", "pawl dashboard site",
          own + dashboard_flags(*arguments), [arguments] { return handle_dashboard(*arguments); }};
}

}  // namespace pawl::cli
