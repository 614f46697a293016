// Shell completion, from the table of commands.
#pragma once

#include <string>
#include <vector>

#include "cli/subcommand.h"
#include "core/text/did_you_mean.h"

namespace pawl::cli {

enum class Shell { bash, zsh, fish };
inline constexpr EnumWords<Shell, 3> kShellWords{"shell", {"bash", "zsh", "fish"}};

// An option's placeholder says what is offered for it: "one|two" those words, and FILE, FOLDER, REV or
// SUITE what there is of that kind.
[[nodiscard]] std::string completion_script(Shell shell, const std::vector<Subcommand>& commands);

}  // namespace pawl::cli
