// Finds a repository's benchmarks by reading its files. It builds and runs nothing.
#pragma once

#include <string>
#include <vector>

#include "flows/setup/source_tree.h"

namespace pawl::flows::setup {

// An entry for pawl.yml's `benchmarks`.
struct FoundEntry {
  std::string tool;
  fs::path file;     // The first that gave it away.
  std::string name;  // Unique.
  std::string key;   // It is the entry's kind, such as "command".
  std::string text;
  bool is_guessed = false;  // Where the program is built.
};

struct FoundBenchmarks {
  std::vector<FoundEntry> entries;
  std::vector<std::string> builds;

  // It leaves out an entry that is there already, and gives any other a name of its own.
  void add(FoundEntry found);
};

[[nodiscard]] FoundBenchmarks find_benchmarks(const SourceTree& tree);

}  // namespace pawl::flows::setup
