#include "overhead/whole_command.h"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "core/process/environment.h"
#include "core/text/text.h"
#include "overhead/callgrind.h"
#include "overhead/profile.h"

namespace pawl::overhead {
namespace {

constexpr std::size_t kVariablesPerStep = 256;
constexpr std::size_t kBytesPerStep = 32768;

// Rounds the number of variables and their total size up. The size decides where the stack begins, and with
// that the paths that string routines take. An interpreter also pays for each variable.
void pad_environment(Command& command) {
  // PWD is set here to be counted, as the shell would otherwise set it after the padding.
  command.environment["PWD"] = fs::canonical(command.folder.empty() ? "." : command.folder);
  command.environment["PAWL_PAD"] = "";
  TextMap all = command.environment;
  all.merge(command.with_secrets ? whole_environment() : environment_without_secrets());
  for (int number = 0; all.size() % kVariablesPerStep != 0; ++number) {
    const std::string name = fmt::format("PAWL_PAD_{:03}", number);
    all[name] = command.environment[name] = "";
  }
  std::size_t bytes = 0;
  for (const auto& [name, value] : all) bytes += name.size() + value.size() + 2;
  command.environment["PAWL_PAD"].assign(kBytesPerStep - bytes % kBytesPerStep, 'x');
}

std::vector<fs::path> files_by_number(const fs::path& folder) {
  std::vector<fs::path> files(fs::directory_iterator(folder), fs::directory_iterator{});
  std::sort(files.begin(), files.end(),
            [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

bool is_the_shells(const std::string& profile) {
  const std::size_t start = profile.find("\ncmd:");
  return start != std::string::npos &&
         glob_match("\ncmd:  /bin/sh -c -- *", profile.substr(start, profile.find('\n', start + 1) - start));
}

}  // namespace

Metric CommandCount::instructions(const fs::path& root) const {
  // The cost of these two functions depends on the names and the order of the variables, which padding cannot
  // fix.
  return read_instructions(join(profiles, "\n"), "callgrind's profile", root, {"*__tunables_init", "getenv"});
}

CommandCount count_command(Command command, Seconds limit) {
  const TemporaryFolder folder;
  // Without a dump before each fork, the child would report its parent's count again.
  run_under_callgrind(command, {"--dump-before=fork"}, folder.path());
  command.environment["PERL_HASH_SEED"] = "0";
  pad_environment(command);

  CommandCount count{capture(command, limit, KeepOutput::tail)};
  for (const fs::path& file : files_by_number(folder.path())) {
    std::string profile = read_text(file);
    if (!is_whole_profile(profile, folder.path())) {
      count.is_whole = false;
    } else if (!is_the_shells(profile)) {
      count.profiles.push_back(std::move(profile));
    }
  }
  return count;
}

}  // namespace pawl::overhead
