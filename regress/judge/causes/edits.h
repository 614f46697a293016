// Finds the functions that a change edits, from the text of its files.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl::judge {

// Where a function stands in one side's files. A side that lacks the function has no file.
struct SourceRange {
  std::string file;
  int first = 0;
  int last = 0;
  std::set<int>
      edited_lines;  // These statements are new to the side, or lie in a block that one of them opens.
};

struct EditedFunction {
  std::string name;  // The name starts with that of its class, if it has one.
  SourceRange base;
  SourceRange head;
  int line = 0;  // The head's first line that differs.
};

// Whether functions can be found in such a file: C, C++, CUDA, Go, Rust, Python or Cython.
[[nodiscard]] bool is_source_file(const std::string& path);

// Each side gives the text of its changed files, by their paths. A function is not edited if only its
// comments, its layout or its place have changed.
[[nodiscard]] std::vector<EditedFunction> edited_functions(const TextMap& base, const TextMap& head);

}  // namespace pawl::judge
