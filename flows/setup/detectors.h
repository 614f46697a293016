// Finds a repository's benchmarks by reading its files. Nothing is built or run.
#pragma once

#include <string>
#include <vector>

#include "flows/setup/source_tree.h"

namespace pawl::flows::setup {

// An entry for pawl.yml's `benchmarks`.
struct FoundEntry {
  std::string tool;
  fs::path file;     // The first file in which the benchmarks were found.
  std::string name;  // No other entry has this name.
  std::string key;   // The entry's key in pawl.yml, such as "command".
  std::string text;
  bool is_guessed = false;  // The path of the built program is a guess.
};

struct FoundBenchmarks {
  std::vector<FoundEntry> entries;
  std::vector<std::string> builds;

  // Adds the entry under a name that is not taken yet, unless the same entry is there already.
  void add(FoundEntry found);
};

[[nodiscard]] FoundBenchmarks find_benchmarks(const SourceTree& tree);

}  // namespace pawl::flows::setup
