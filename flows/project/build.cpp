#include "flows/project/build.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <mutex>
#include <thread>

#include "core/error.h"
#include "core/io/files.h"
#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/process/process.h"
#include "core/process/secrets.h"
#include "core/text/text.h"
#include "runner/python/prefix.h"

namespace pawl::flows {
namespace {

std::chrono::nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return since_epoch(time);
}

// Makes the paths in a variable's value point into `copy` instead of `checkout`. A path may stand alone, in a
// list, or in a flag such as -I/path. A path that the copy lacks is left alone, as it may lead to a tool or
// to data, unless the build uses the variable and so may create that path.
std::string redirected(const std::string& value, const fs::path& checkout, const fs::path& copy,
                       bool is_of_build) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t start = value.find('/'); start != npos; start = value.find('/', done)) {
    // A space ends a path only among flags. Elsewhere it is part of the path.
    const bool has_flags = value.starts_with('-');
    const std::size_t end = std::min(value.find_first_of(has_flags ? " :,;" : ":;", start), value.size());
    const bool is_absolute = has_flags || start == 0 || value[start - 1] == ':' || value[start - 1] == ';';
    std::error_code odd_path;
    const fs::path path = fs::weakly_canonical(value.substr(start, end - start), odd_path);
    std::string own = value.substr(start, end - start);
    if (is_absolute && is_below(path, checkout) && !is_below(path, copy)) {
      const std::string moved = copy.string() + path.string().substr(checkout.string().size());
      if (is_of_build || fs::exists(moved, odd_path)) own = moved;
    }
    result += value.substr(done, start - done) + own;
    done = end;
  }
  return result + value.substr(done);
}

}  // namespace

TextMap side_environment(const Project& project, const fs::path& root) {
  const bool is_copy = project.repository && root != project.root;
  TextMap variables;
  std::vector<std::string> withheld;
  for (const auto& [name, value] : whole_environment()) {
    if (is_secret(name, value) && any_glob_matches(project.config.pass_env, name)) {
      variables[name] = value;
    } else if (is_secret(name, value)) {
      withheld.push_back(name);
    } else if (is_copy && name == "CARGO_TARGET_DIR" && value.starts_with('/')) {
      variables[name] = root / "target";
    } else if (is_copy && !name.starts_with("PAWL_")) {
      const bool is_of_build = name != "PATH" && any_glob_matches({"*$" + name + "*", "*${" + name + "*"},
                                                                  project.config.build.value_or(""));
      std::string own = redirected(value, project.repository->root(), project.top_of(root), is_of_build);
      if (own != value) variables[name] = std::move(own);
    }
  }
  if (!project.config.steady_allocator) variables["PAWL_STEADY_ALLOCATOR"] = "false";
  static std::once_flag said;
  if (!withheld.empty()) {
    std::call_once(said, [&] {
      inform(fmt::format("withheld from builds and benchmarks: {} ('pass_env:' in pawl.yml lets one through)",
                         join(withheld, ", ")));
    });
  }
  return variables;
}

bool BuildSpan::has_written(const fs::path& file) const {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 && since_epoch(status.st_ctim) >= start &&
         since_epoch(status.st_ctim) <= end;
}

BuildSpan run_build(const Project& project, const Config& config, const fs::path& root,
                    const runner::FileWatch* files) {
  const runner::PythonPrefix prefix(root);
  TextMap environment = prefix.begin_build(config, side_environment(project, root));
  // pipx puts only a link to pawl on the PATH, from which CMake would not find the SDK.
  if (const fs::path sdk = program_folder().parent_path() / "lib/cmake/pawl";
      fs::exists(sdk) && !environment_variable("pawl_DIR"))
    environment["pawl_DIR"] = sdk;
  const auto run = [&](const char* doing, const char* name, const std::string& script) {
    if (script.empty()) return;
    inform(fmt::format("{}: {}", doing, script));
    Command command = shell_command(script, root);
    command.environment = environment;
    command.daemons = Daemons::until_pawl_ends;
    command.may_tidy_up = true;
    if (const Exit exit = run_visibly(files != nullptr ? files->watching(command) : command); !exit.ok())
      throw EnvironmentError(
          fmt::format("the {} {} in {}; its output is above", name, exit.describe(), root.string()));
  };
  BuildSpan span;
  if (config.build || !config.setup.empty()) {
    // Files are dated by the coarse clock, which may lag by one tick.
    constexpr std::chrono::milliseconds kLongestTick{10};
    span.start = read_clock(CLOCK_REALTIME_COARSE);
    run("setting up", "set-up", config.setup);
    const TextMap set_up = config.setup.empty() ? TextMap() : prefix.packages();
    run("building", "build", config.build.value_or(""));
    // The build may compile against what the set-up installs, but the project's own pins must not replace
    // that.
    if (!set_up.empty() && !std::ranges::includes(prefix.packages(), set_up))
      run("setting up again", "set-up", config.setup);
    span.end = read_clock(CLOCK_REALTIME);
    std::this_thread::sleep_for(kLongestTick);
  }
  prefix.end_build(config);
  return span;
}

}  // namespace pawl::flows
