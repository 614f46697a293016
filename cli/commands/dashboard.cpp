// The commands that show the dashboard: `dashboard` and `serve`.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "dashboard_export/documents/dashboard_data.h"
#include "flows/dashboard/live_site.h"
#include "flows/dashboard/static_site.h"

namespace pawl::cli {
namespace {

struct DashboardArguments : ProjectArguments {
  Given commits;
  Given hardware;
};

Flags dashboard_flags(DashboardArguments& arguments) {
  return Flags{{"--commits", &arguments.commits, "N",
                "How many of the newest measured commits (default: 1000)"}} +
         hardware_filter_flag(arguments.hardware) + project_flags(arguments);
}

dashboard::DataOptions dashboard_options_from(const DashboardArguments& arguments) {
  dashboard::DataOptions options{.hardware = arguments.hardware};
  if (const Given& text = arguments.commits) {
    const int commits = parse_integer(*text).value_or(0);
    if (commits < 1)
      throw InputError("--commits", fmt::format("'{}' is not a whole number from 1 up", *text));
    options.commits = commits;
  }
  return options;
}

struct StaticSiteArguments : DashboardArguments {
  std::string folder;
};

ExitStatus handle_dashboard(const StaticSiteArguments& arguments) {
  if (arguments.folder.empty()) throw InputError("the folder's name is empty; name one, such as site");
  flows::write_static_site(project_from(arguments), dashboard_options_from(arguments), arguments.folder);
  return ExitStatus::passed;
}

struct ServeArguments : DashboardArguments {
  Given port;
  Given host;
  std::vector<std::string> allow_host;
};

dashboard::ServerAddress address_from(const ServeArguments& arguments) {
  constexpr int kLastPort = 65535;
  dashboard::ServerAddress address{.allowed_hosts = arguments.allow_host};
  address.host = trim(arguments.host.value_or(address.host));
  // cpp-httplib would take an empty name for every address.
  if (address.host.empty()) throw InputError("--host", "it is empty; give an address, such as 127.0.0.1");
  if (const Given& text = arguments.port) {
    address.port = parse_integer(*text).value_or(-1);
    if (address.port < 0 || address.port > kLastPort)
      throw InputError("--port", fmt::format("'{}' is not a port from 0 to {}", *text, kLastPort));
  }
  return address;
}

ExitStatus handle_serve(const ServeArguments& arguments) {
  flows::serve_live_site(project_from(arguments), dashboard_options_from(arguments), address_from(arguments),
                         [](const std::string& url) {
                           inform("serving the dashboard; Ctrl-C stops it");
                           print(url + "\n");
                         });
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

Subcommand serve_command() {
  const auto arguments = std::make_shared<ServeArguments>();
  const Flags own{{"--port", &arguments->port, "N", "The port; 0 is any that is free (default: 8737)"},
                  {"--host", &arguments->host, "ADDRESS", "Where to listen (default: 127.0.0.1)"},
                  {"--allow-host", &arguments->allow_host, "NAME",
                   "A host name by which readers come, as through a proxy"}};
  return {"serve", "Show the dashboard live from the store", "pawl serve --port 8737",
          own + dashboard_flags(*arguments), [arguments] { return handle_serve(*arguments); }};
}

}  // namespace pawl::cli
