#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "cli/flags/dashboard.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/dashboard/live_site.h"

namespace pawl::cli {
namespace {

dashboard::ServerAddress address_from(const Arguments& arguments) {
  constexpr int kLastPort = 65535;
  dashboard::ServerAddress address{.allowed_hosts = arguments.values("--allow-host")};
  address.host = trim(arguments.value("--host").value_or(address.host));
  // To the library, no name means every address.
  if (address.host.empty()) throw InputError("--host", "it is empty; give an address, such as 127.0.0.1");
  if (const std::optional<std::string> text = arguments.value("--port")) {
    address.port = parse_integer(*text).value_or(-1);
    if (address.port < 0 || address.port > kLastPort)
      throw InputError("--port", fmt::format("'{}' is not a port from 0 to {}", *text, kLastPort));
  }
  return address;
}

ExitStatus handle_serve(const Arguments& arguments) {
  flows::serve_live_site(project_from(arguments), dashboard_options_from(arguments), address_from(arguments),
                         [](const std::string& url) {
                           inform("serving the dashboard; Ctrl-C stops it");
                           print(url + "\n");
                         });
  return ExitStatus::passed;
}

}  // namespace

Subcommand serve_command() {
  const Options own{
      {"--port", Takes::value, "N", "The port; 0 is any that is free (default: 8737)"},
      {"--host", Takes::value, "ADDRESS", "Where to listen (default: 127.0.0.1)"},
      {"--allow-host", Takes::values, "NAME", "A host name by which readers come, as through a proxy"}};
  return {"serve", "Show the dashboard live from the store", "pawl serve --port 8737",
          own + dashboard_options(), handle_serve};
}

}  // namespace pawl::cli
