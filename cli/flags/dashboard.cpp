#include "cli/flags/dashboard.h"

#include <fmt/core.h>

#include "cli/flags/common.h"
#include "core/text/text.h"

namespace pawl::cli {

Options dashboard_options() {
  return Options{
             {"--commits", Takes::value, "N", "How many of the newest measured commits (default: 1000)"}} +
         hardware_filter_option() + project_options();
}

dashboard::DataOptions dashboard_options_from(const Arguments& arguments) {
  dashboard::DataOptions options{.hardware = arguments.value("--hardware")};
  if (const std::optional<std::string> text = arguments.value("--commits")) {
    const int commits = parse_integer(*text).value_or(0);
    if (commits < 1)
      throw InputError("--commits", fmt::format("'{}' is not a whole number from 1 up", *text));
    options.commits = commits;
  }
  return options;
}

}  // namespace pawl::cli
