// The pages, which are built into the program.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace pawl::dashboard {

// The script that tells the pages where their data is.
inline constexpr const char* kSourceScript = "source.js";

// Each file's content by its path in the site. The source script is generated, and so is not among them.
[[nodiscard]] const std::map<std::string, std::string_view>& site_files();

// The source script's text. An empty `data_folder` makes the pages ask the API.
[[nodiscard]] std::string source_script(const std::string& data_folder);

}  // namespace pawl::dashboard
