// Parses a command line with CLI11, which only parser.cpp includes because it is slow to compile.
#pragma once

#include <string>
#include <vector>

#include "cli/subcommand.h"

namespace pawl::cli {

// Runs the command that `words` name, or prints help. Throws InputError for bad usage.
ExitStatus dispatch(const std::vector<Subcommand>& commands, std::vector<std::string> words);

}  // namespace pawl::cli
