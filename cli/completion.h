// This file writes the shells' completion scripts from the table of commands.
#pragma once

#include <string>
#include <vector>

#include "cli/subcommand.h"
#include "core/text/did_you_mean.h"

namespace pawl::cli {

enum class Shell { bash, zsh, fish };
inline constexpr EnumWords<Shell, 3> kShellWords{"shell", {"bash", "zsh", "fish"}};

// A flag's placeholder decides what is offered for it: "one|two" offers those words, and FILE, FOLDER, REV or
// SUITE offers what there is of that kind.
[[nodiscard]] std::string completion_script(Shell shell, const std::vector<Subcommand>& commands);

}  // namespace pawl::cli
