// Counts all of a shell command under callgrind, with every process that it starts.
#pragma once

#include <string>
#include <vector>

#include "core/process/process.h"
#include "core/results/run.h"

namespace pawl::overhead {

struct CommandCount {
  Output output;
  std::vector<std::string> profiles;  // One profile for each process, in their order, except for the shell.
  bool is_whole = true;               // False if a process was killed before it could write its profile.

  // Files below `root` are named from there. Throws InputError if a profile is malformed.
  [[nodiscard]] Metric instructions(const fs::path& root) const;
};

// `command` must come from shell_command().
[[nodiscard]] CommandCount count_command(Command command, Seconds limit);

}  // namespace pawl::overhead
