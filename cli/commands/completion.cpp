#include "cli/completion.h"

#include "cli/commands.h"
#include "cli/flags/common.h"

namespace pawl::cli {
namespace {

ExitStatus handle_completion(const Arguments& arguments) {
  print(completion_script(kShellWords.parse(arguments.required("shell"), "pawl completion"), all_commands()));
  return ExitStatus::passed;
}

}  // namespace

Subcommand completion_command() {
  return {"completion",
          "Print a script that completes pawl's commands and flags",
          "source <(pawl completion bash)",
          {{"shell", Takes::value, "bash|zsh|fish", "The shell that will read it", true}},
          handle_completion};
}

}  // namespace pawl::cli
