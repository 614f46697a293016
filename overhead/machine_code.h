// Finds what differs between two builds of one program or library, apart from addresses.
#pragma once

#include <set>
#include <string>

#include "overhead/elf_file.h"

namespace pawl::overhead {

struct Build {
  const ElfFile& file;
  std::string folder;  // The folder of the build, whose name the program's strings may hold.
};

// Whether both builds put the same bytes into memory.
[[nodiscard]] bool loads_same_bytes(const Build& one, const Build& other);

struct CodeChanges {
  // The functions that have the same instructions in both builds, and use the same constants and variables.
  std::set<std::string, std::less<>> same_functions;
  // The functions with a path of direct calls to a function that differs.
  std::set<std::string, std::less<>> leading_to_changes;
  // Some variable has another value, and any function could reach it through a pointer.
  bool has_other_data = false;
  // A trace would miss the change: Valgrind does not run the code that differs, such as AVX-512 or a GPU's,
  // or the builds have no symbols.
  bool has_unseen_change = false;
};

[[nodiscard]] CodeChanges compare_code(const Build& one, const Build& other);

}  // namespace pawl::overhead
