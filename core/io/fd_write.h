// Writing to descriptors, on disks that may be full. Whole files go through write_file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/io/files.h"

namespace pawl {

// False, with errno set, on failure. Throws Interrupted if a reader that takes nothing keeps it waiting.
[[nodiscard]] bool write_all(int descriptor, std::string_view content);

// The same; and a part that reached the end of a regular file is taken back, as it might pass for the whole.
[[nodiscard]] bool append_all_or_nothing(int descriptor, std::string_view content);

// "its disk has only 12.0 KiB free", if that is too little for a database or a profile. It explains the
// failure of a program that had no room to say so.
[[nodiscard]] std::optional<std::string> lack_of_space(const fs::path& folder);

}  // namespace pawl
