// The list of what is pawl's in a site's folder.
#pragma once

#include <array>
#include <set>
#include <string>

namespace pawl::dashboard {

inline constexpr std::array kSiteFolders{"data", "vendor"};

// Paths that would reach outside the site are left out. Throws InputError if the text is no such list.
[[nodiscard]] std::set<std::string> read_site_list(const std::string& text, const std::string& source_name);
[[nodiscard]] std::string site_list_text(const std::set<std::string>& paths);

}  // namespace pawl::dashboard
