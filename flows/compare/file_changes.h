// Finds which of the files that one entry's benchmarks opened or ran differ between the sides.
#pragma once

#include <map>
#include <string>

#include "flows/compare/side.h"
#include "overhead/machine_code.h"

namespace pawl::flows {

struct FileChanges {
  // The programs and libraries that differ, by OwnFolders::place_of.
  std::map<fs::path, overhead::CodeChanges> native;
  bool has_python = false;
  // Data differs, or the entry runs in another way, or some of its files are unknown.
  bool has_other = false;

  [[nodiscard]] bool are_none() const { return native.empty() && !has_python && !has_other; }
};

[[nodiscard]] FileChanges find_file_changes(const Project& project, const BuiltSide& base,
                                            const BuiltSide& head, const std::string& entry);

}  // namespace pawl::flows
