#include "core/git/command.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/process/environment.h"
#include "core/text/text.h"

namespace pawl::git {
namespace {

std::string output_of(const fs::path& folder, const Arguments& arguments, const TextMap& environment) {
  Output output = run(folder, arguments, kFetchTimeLimit, environment);
  if (output.exit.ok()) return std::move(output.out);
  auto command = arguments.begin();
  while (*command == "-c") command += 2;
  throw EnvironmentError(fmt::format("git {} {} in {}:\n{}", *command, output.exit.describe(),
                                     folder.string(), last_lines(output.err, 5)));
}

}  // namespace

Output run(const fs::path& folder, Arguments arguments, Seconds limit, TextMap environment) {
  // The user's hooks are for the user's own checkouts.
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null"});
  environment.insert({{"LC_ALL", "C"}, {"GIT_TERMINAL_PROMPT", "0"}});
  return capture({.arguments = std::move(arguments),
                  .folder = folder,
                  .environment = std::move(environment),
                  .with_secrets = true,
                  // git and its background maintenance leave locks in the repository if they are killed.
                  .daemons = Daemons::left_alone,
                  .may_tidy_up = true},
                 limit);
}

std::optional<std::string> ask(const fs::path& folder, const Arguments& arguments) {
  const Output output = run(folder, arguments);
  return output.exit.ok() ? std::optional(trim(output.out)) : std::nullopt;
}

std::string must(const fs::path& folder, const Arguments& arguments, const TextMap& environment) {
  return trim(output_of(folder, arguments, environment));
}

std::vector<std::string> fields(const fs::path& folder, const Arguments& arguments) {
  std::vector<std::string> all = split(output_of(folder, arguments, {}), '\0');
  all.pop_back();
  return all;
}

Arguments with_token(const std::string& trusted_server, const Arguments& arguments) {
  if (!environment_variable("GITHUB_TOKEN")) return arguments;
  // The empty value drops other helpers, which would save the token. The shell reads the token from its
  // variable, so no argument shows it.
  const std::string helper = fmt::format("credential.{}.helper=", trusted_server);
  Arguments all{"-c", helper, "-c",
                helper + R"(!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f)"};
  all.insert(all.end(), arguments.begin(), arguments.end());
  return all;
}

}  // namespace pawl::git
