// Tells a side's own files, which are in its checkout or its Python prefix, from files that both sides may
// use.
#pragma once

#include "flows/project/project.h"
#include "runner/python/prefix.h"

namespace pawl::flows {

struct OwnFolders {
  fs::path top;
  fs::path prefix;

  OwnFolders(const Project& project, const fs::path& root)
      : top(fs::weakly_canonical(project.top_of(root))),
        prefix(fs::weakly_canonical(runner::PythonPrefix(root).folder())) {}

  [[nodiscard]] bool is_in_prefix(const fs::path& file) const { return is_below(file, prefix); }
  [[nodiscard]] bool hold(const fs::path& file) const { return is_below(file, top) || is_in_prefix(file); }

  // Returns a name that the other side's copy of the file has too. A file outside the side's folders keeps
  // its path.
  [[nodiscard]] fs::path place_of(const fs::path& file) const {
    if (is_in_prefix(file)) return ".pawl/python" / file.lexically_relative(prefix);
    return is_below(file, top) ? file.lexically_relative(top) : file;
  }
};

}  // namespace pawl::flows
