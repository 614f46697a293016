#include "dashboard_export/hosting/site_list.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/text/text.h"

namespace pawl::dashboard {
namespace {

constexpr const char* kHeading = "# pawl dashboard 1: it replaces or removes these, and nothing else.";

// Whether the path names something at the top of the site, or directly in one of pawl's folders.
bool is_within_site(const std::string& path) {
  const std::vector<std::string> parts = split(path, '/');
  const bool is_placed = parts.size() == 1 ||
                         (parts.size() == 2 && (parts[0] == kSiteFolders[0] || parts[0] == kSiteFolders[1]));
  return is_placed && !parts.back().empty() && !parts.back().starts_with('.') && path.find('\0') == npos;
}

}  // namespace

std::set<std::string> read_site_list(const std::string& text, const std::string& source_name) {
  const std::vector<std::string> lines = non_empty_lines(text);
  if (lines.empty() || trim(lines.front()) != kHeading)
    throw InputError(source_name, "this pawl did not write it; move it away, or name another folder");
  std::set<std::string> paths;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (is_within_site(trim(lines[i]))) paths.insert(trim(lines[i]));
  }
  return paths;
}

std::string site_list_text(const std::set<std::string>& paths) {
  return fmt::format("{}\n{}\n", kHeading, join({paths.begin(), paths.end()}, "\n"));
}

}  // namespace pawl::dashboard
