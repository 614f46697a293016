// Writing to descriptors, on disks that may be full. Whole files go through write_file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/io/files.h"

namespace pawl {

// Returns false, with errno set, on failure. Throws Interrupted if a signal comes while a pipe is full.
[[nodiscard]] bool write_all(int descriptor, std::string_view content);

// Works like write_all(), but a failure also removes what reached the end of a regular file, because a part
// might pass for the whole.
[[nodiscard]] bool append_all_or_nothing(int descriptor, std::string_view content);

// Gives "its disk has only 12.0 KiB free", if that is too little for a database or a profile. The text
// explains the failure of a program that had no room to say so.
[[nodiscard]] std::optional<std::string> lack_of_space(const fs::path& folder);

}  // namespace pawl
