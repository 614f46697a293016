#include "regress/store/server/installation.h"

#include <fmt/core.h>
#include <glob.h>
#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/process/environment.h"
#include "core/text/text.h"

namespace pawl::store {
namespace {

constexpr int kOldestMajor = 12;

std::vector<std::string> newest_first(const char* pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern, 0, nullptr, &found) == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(
      paths, [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  return paths;
}

// Returns nothing if the folder has only the client programs, or the account cannot run the server.
std::optional<int> major_version(const fs::path& folder, const ServerAccount& account) {
  // The output looks like "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)".
  const Output output = capture(server_command(folder / "postgres", {"--version"}, account), Seconds(30));
  const std::size_t start = output.out.find_first_of("0123456789");
  if (!output.exit.ok() || start == std::string::npos) return std::nullopt;
  return parse_integer(output.out.substr(start, output.out.find_first_not_of("0123456789", start) - start));
}

}  // namespace

std::vector<fs::path> installation_folders() {
  std::vector<fs::path> folders;
  if (const std::optional<fs::path> initdb = find_program("initdb")) {
    folders.push_back(fs::canonical(*initdb).parent_path());
  }
  for (const char* pattern : {"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin"}) {
    for (const std::string& folder : newest_first(pattern)) folders.emplace_back(folder);
  }
  return folders;
}

fs::path choose_installation(const std::vector<fs::path>& folders, std::optional<int> major,
                             const fs::path& store_folder, const ServerAccount& account) {
  std::vector<std::string> others;
  for (const fs::path& folder : folders) {
    const std::optional<int> version = major_version(folder, account);
    if (!version) continue;
    if (major ? *version == *major : *version >= kOldestMajor) return folder;
    add_once(others, std::to_string(*version));
  }
  const std::string installed = others.empty() ? "none" : "only " + join(others, " and ");
  if (major) {
    throw EnvironmentError(fmt::format(
        "the private store in {0} needs the PostgreSQL {1} server, and this machine has {2} (the store was "
        "left untouched); install that version (apt install postgresql-{1}, or conda-forge's postgresql={1}) "
        "or put its bin folder first on the PATH. To leave that version behind, then run "
        "`pawl db dump FILE`, stop its server if you started it, move that store's folder away, and run "
        "`pawl db restore FILE` without it on the PATH",
        store_folder.string(), *major, installed));
  }
  throw EnvironmentError(fmt::format(
      "the private store needs a PostgreSQL server, {} or newer, and this machine has {}; install one "
      "(apt install postgresql) or put its initdb on the PATH, or set PAWL_DATABASE_URL",
      kOldestMajor, installed));
}

Command server_command(const fs::path& program, const std::vector<std::string>& arguments,
                       const ServerAccount& account) {
  Command command{.arguments = {"/usr/bin/env", "-i", "LC_ALL=C", "TZ=UTC", "PATH=/usr/bin:/bin"},
                  .folder = "/",
                  .before_exec = [account] { return account.enter(); }};
  if (const std::optional<std::string> libraries = environment_variable("LD_LIBRARY_PATH")) {
    command.arguments.push_back("LD_LIBRARY_PATH=" + *libraries);
  }
  command.arguments.push_back(program.string());
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace pawl::store
