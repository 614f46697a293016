// Reads pip's record of where a local install came from, which identifies a project's package in any layout.
#pragma once

#include <string>

#include "core/io/files.h"

namespace pawl::runner {

// Whether pip installed `file`, which holds `module`, from the folder `root` or from one below it.
[[nodiscard]] bool was_installed_from(const fs::path& root, const fs::path& file, const std::string& module);

}  // namespace pawl::runner
