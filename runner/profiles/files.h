// Which profiles a case is to write, and where they are.
#pragma once

#include <string>

#include "core/io/files.h"
#include "core/results/run.h"

namespace pawl::runner {

struct ProfileRequest {
  bool trace = false;
  bool memory = false;
  fs::path folder;   // The files go in its profiler/ and memory_profiler/.
  std::string stem;  // Any text, with which their names start. Empty for the case's label.
};

// A path is empty where there is no such file.
struct ProfileFiles {
  fs::path trace;
  fs::path memory_timeline;
  fs::path memory_picture;
};

// Where the requested files go. No two cases share one, whatever their stems.
[[nodiscard]] ProfileFiles profile_paths(const ProfileRequest& request, const CaseId& id);
// After the case has run: those of them that it wrote. An earlier run's are removed when it starts.
[[nodiscard]] ProfileFiles written_profiles(const ProfileRequest& request, const CaseId& id);
void remove_profiles(const ProfileRequest& request, const CaseId& id);

}  // namespace pawl::runner
