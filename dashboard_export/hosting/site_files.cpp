#include "dashboard_export/hosting/site_files.h"

#include <fmt/core.h>

namespace pawl::dashboard {

const std::map<std::string, std::string_view>& site_files() {
  using Files = std::map<std::string, std::string_view>;
  static const Files files = [] {
    Files pages{
#include "site.inc"
    };
    const Files library{
#include "chart_library.inc"
    };
    pages["vendor/chart.js"] = library.begin()->second;
    return pages;
  }();
  return files;
}

std::string source_script(const std::string& data_folder) {
  return fmt::format("window.pawlSource = {{folder: \"{}\"}};\n", data_folder);
}

}  // namespace pawl::dashboard
