// The parsers of `words` that read what other programs say, and a command line.
#pragma once

#include <string>

namespace pawl::fuzz {

// Reads the bytes as /proc/cpuinfo, and as nvidia-smi's list.
void read_machine(const std::string& bytes);
void read_ptxas(const std::string& bytes);
// Reads a project as `pawl init` does. The first line is a source file, and the rest its CMakeLists.txt.
void read_build_files(const std::string& bytes);
// A line is an argument, of a command that does nothing.
void read_arguments(const std::string& bytes);

}  // namespace pawl::fuzz
