#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/dashboard.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/dashboard/live_site.h"

namespace pawl::cli {
namespace {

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
