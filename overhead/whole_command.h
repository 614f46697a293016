// Counting all of a shell command under callgrind, with every process that it starts.
#pragma once

#include <string>
#include <vector>

#include "core/process/process.h"
#include "core/results/run.h"

namespace pawl::overhead {

struct CommandCount {
  Output output;
  std::vector<std::string> profiles;  // In the order of the processes, without the shell's own.
  bool is_whole = true;               // False if a process was killed before it could write its profile.

  // Files below `root` are named from there. Throws InputError if a profile is malformed.
  [[nodiscard]] Metric instructions(const fs::path& root) const;
};

// `command` is a shell_command().
[[nodiscard]] CommandCount count_command(Command command, Seconds limit);

}  // namespace pawl::overhead
