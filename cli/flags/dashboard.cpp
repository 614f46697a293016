#include "cli/flags/dashboard.h"

#include <fmt/core.h>

#include "core/text/text.h"

namespace pawl::cli {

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

}  // namespace pawl::cli
