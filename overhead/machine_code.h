// What differs between two builds of one program or library, addresses aside.
#pragma once

#include <set>
#include <string>

#include "overhead/elf_file.h"

namespace pawl::overhead {

struct Build {
  const ElfFile& file;
  std::string folder;  // It was built there, which its texts may tell.
};

// Whether both put the same bytes into memory.
[[nodiscard]] bool loads_same_bytes(const Build& one, const Build& other);

struct CodeChanges {
  // These have the same instructions in both, and the same constants and variables under those instructions.
  std::set<std::string, std::less<>> same_functions;
  // These have a path of direct calls to a function that differs.
  std::set<std::string, std::less<>> leading_to_changes;
  // Some variable has another value, which a pointer could lead any function to.
  bool has_other_data = false;
  // Valgrind does not run what differs, such as AVX-512 or a GPU's code, or the builds have no symbols.
  bool has_unseen_change = false;
};

[[nodiscard]] CodeChanges compare_code(const Build& one, const Build& other);

}  // namespace pawl::overhead
