#pragma once

#include <string>

namespace pawl {

// Any text as a file's name that is not hidden and looks like no flag. A plain name stays as it is, and a
// hash keeps the others apart.
[[nodiscard]] std::string safe_file_stem(const std::string& text);

}  // namespace pawl
