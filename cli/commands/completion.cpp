#include "cli/completion.h"

#include "cli/commands.h"
#include "cli/flags/common.h"

namespace pawl::cli {
namespace {

struct CompletionArguments {
  std::string shell;
};

ExitStatus handle_completion(const CompletionArguments& arguments) {
  print(completion_script(kShellWords.parse(arguments.shell, "pawl completion"), all_commands()));
  return ExitStatus::passed;
}

}  // namespace

Subcommand completion_command() {
  const auto arguments = std::make_shared<CompletionArguments>();
  return {"completion",
          "Print a script that completes pawl's commands and flags",
          "source <(pawl completion bash)",
          {{"shell", &arguments->shell, "bash|zsh|fish", "The shell that will read it", Need::required}},
          [arguments] { return handle_completion(*arguments); }};
}

}  // namespace pawl::cli
