// Describes one run of a program whose results are read when it has ended. The program may run alone, or in
// turns with another.
#pragma once

#include <functional>

#include "core/process/process.h"
#include "core/results/run.h"

namespace pawl::runner {

struct CommandRun {
  Run run;
  std::size_t failed_programs = 0;  // How many programs inside the command failed.
};

// Whose clock gives a launch's times: pawl's, or the program's own.
enum class Timer { pawls, programs };

struct Launch {
  Command command;
  Seconds timeout{};
  KeepOutput keep = KeepOutput::all;
  Timer timer = Timer::programs;
  std::function<CommandRun(const Output&)> read;

  [[nodiscard]] CommandRun run_alone() const { return read(capture(command, timeout, keep)); }
};

}  // namespace pawl::runner
