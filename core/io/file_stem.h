// Makes a file's name from a text that a user chose.
#pragma once

#include <string>

namespace pawl {

// The result is not hidden and does not look like a flag. A plain text stays as it is, and any other gets a
// hash, so that two texts never share a file.
[[nodiscard]] std::string safe_file_stem(const std::string& text);

}  // namespace pawl
