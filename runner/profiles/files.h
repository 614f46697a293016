// Says which profiles a case is to write, and where their files are.
#pragma once

#include <string>

#include "core/io/files.h"
#include "core/results/run.h"

namespace pawl::runner {

struct ProfileRequest {
  bool trace = false;
  bool memory = false;
  fs::path folder;   // The files go to profiler/ and memory_profiler/ in this folder.
  std::string stem;  // The files' names start with this text, or with the case's label if it is empty.
};

// A path is empty where there is no such file.
struct ProfileFiles {
  fs::path trace;
  fs::path memory_timeline;
  fs::path memory_picture;
};

// The hash keeps apart the cases whose names look alike once they are made safe.
[[nodiscard]] std::string hash_for_file_name(const CaseId& id);

// Returns where the requested files go. No two cases share a file, whatever their stems.
[[nodiscard]] ProfileFiles profile_paths(const ProfileRequest& request, const CaseId& id);
// Returns the requested files that exist. They are from this run, as a case removes its old files when it
// starts.
[[nodiscard]] ProfileFiles written_profiles(const ProfileRequest& request, const CaseId& id);
void remove_profiles(const ProfileRequest& request, const CaseId& id);

}  // namespace pawl::runner
