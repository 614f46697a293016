#include "overhead/callgrind.h"

#include <fmt/core.h>

#include <map>

#include "core/error.h"
#include "core/io/fd_write.h"
#include "core/text/text.h"

namespace pawl::overhead {
namespace {

std::string read_whole(const fs::path& file) {
  std::string profile = read_text(file);
  // The costs of a truncated profile would add up to a plausible count that is too low.
  if (!is_whole_profile(profile, file.parent_path()))
    throw InputError("callgrind's profile", "it is cut short; measure again");
  return profile;
}

}  // namespace

std::string valgrind_version() {
  if (!find_program("valgrind")) {
    throw EnvironmentError(
        "counting instructions needs Valgrind, which is not on the PATH; select only timed cases, or " +
        how_to_install("valgrind"));
  }
  const Output output = capture({.arguments = {"valgrind", "--command-line-only=yes", "--version"}});
  if (!output.exit.ok()) throw EnvironmentError("valgrind does not start:\n" + last_lines(output.err, 5));
  return trim(output.out.substr(output.out.find('-') + 1));
}

bool is_whole_profile(const std::string& profile, const fs::path& folder) {
  if (profile.rfind("\ntotals:") != std::string::npos) return true;
  if (const std::optional<std::string> lack = lack_of_space(folder)) {
    throw EnvironmentError(
        fmt::format("callgrind left no whole profile in {}, and {}; free some space, or set TMPDIR",
                    folder.parent_path().string(), *lack));
  }
  return false;
}

void run_under_callgrind(Command& command, const std::vector<std::string>& options, const fs::path& folder) {
  command.arguments.insert(command.arguments.begin(), options.begin(), options.end());
  // "%" starts a placeholder in Valgrind's file names.
  const std::string pattern = replaced(folder.string(), "%", "%%") + "/profile-%p";
  command.arguments.insert(command.arguments.begin(),
                           {"valgrind", "--command-line-only=yes", "--tool=callgrind", "--quiet", "--vgdb=no",
                            "--trace-children=yes", "--callgrind-out-file=" + pattern});
  // OpenMP's threads spin while they wait, and Python's string hashes are random. Both would vary the count.
  command.environment["OMP_NUM_THREADS"] = "1";
  command.environment["PYTHONHASHSEED"] = "0";
  // With malloc's default cache of 7 blocks a size, unrelated earlier allocations moved counts by 3%.
  command.environment["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=1000";
}

Command CallgrindRun::wrap(Command command, std::vector<std::string> options) const {
  // A compiler that a benchmark calls runs at full speed, except for its driver, which must see
  // Valgrind's processor to know what -march=native means.
  options.emplace_back("--trace-children-skip=*/cc1,*/cc1plus,*/as,*/collect2");
  run_under_callgrind(command, options, folder_.path());
  // The cost of Python's own allocator depends on all earlier allocations.
  command.environment["PYTHONMALLOC"] = "malloc";
  return command;
}

std::string CallgrindRun::requested_profile(int number) const {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path())) {
    if (entry.path().extension() == fmt::format(".{}", number)) return read_whole(entry.path());
  }
  return {};
}

void CallgrindRun::forget_profiles() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path())) {
    if (entry.path().has_extension()) fs::remove(entry.path());
  }
}

std::vector<std::string> CallgrindRun::requested_profiles() const {
  std::multimap<int, fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path())) {
    if (entry.path().has_extension())
      files.emplace(parse_integer(entry.path().extension().string().substr(1)).value_or(0), entry.path());
  }
  std::vector<std::string> profiles;
  for (const auto& [number, file] : files) profiles.push_back(read_whole(file));
  return profiles;
}

}  // namespace pawl::overhead
