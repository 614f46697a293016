// Runs two programs at once, each stopped while the other has its turn, so that both see the same machine.
#pragma once

#include <array>
#include <random>
#include <variant>

#include "runner/measure/launch.h"

namespace pawl::runner {

// Why turns would give a wrong ratio.
struct Unsuited {
  const char* why = "";   // A clause, such as "it sleeps".
  bool may_pass = false;  // The cause may be a passing state of the machine, and not the program.
};

// The outputs are in the order of the launches, and their elapsed times leave the stops out. Both programs
// are ended as soon as one shows itself unsuited.
[[nodiscard]] std::variant<std::array<Output, 2>, Unsuited> run_in_turns(
    const std::array<Launch, 2>& launches, std::mt19937_64& random);

}  // namespace pawl::runner
