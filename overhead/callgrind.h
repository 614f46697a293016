// Running a program under callgrind, which counts only what the program marks.
#pragma once

#include <string>
#include <vector>

#include "core/io/files.h"
#include "core/process/process.h"

namespace pawl::overhead {

// Such as "3.19.0". Throws EnvironmentError if Valgrind is not installed.
[[nodiscard]] std::string valgrind_version();

// Whether callgrind wrote it to its end. Throws EnvironmentError if a full disk under `folder` is why not.
[[nodiscard]] bool is_whole_profile(const std::string& profile, const fs::path& folder);

// With this option, the program says when callgrind starts to look.
inline constexpr const char* kStartedByProgram = "--instr-atstart=no";

class CallgrindRun {
 public:
  [[nodiscard]] Command wrap(Command command, const std::vector<std::string>& options) const;
  // The text of a profile that the program asked for, from 1. It is empty if there is none.
  [[nodiscard]] std::string requested_profile(int number) const;
  [[nodiscard]] std::vector<std::string> requested_profiles() const;

 private:
  TemporaryFolder folder_;
};

}  // namespace pawl::overhead
