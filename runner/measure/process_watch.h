// Watches all the processes of a command or a worker, through the library in preload/.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "core/io/files.h"
#include "core/process/process.h"

namespace pawl::runner {

// Makes every process of the command load the library `name` of preload/.
[[nodiscard]] Command preloading(const std::string& name, Command command);

// How the programs inside a shell command ended, which the shell's own status need not say.
struct InnerExits {
  std::optional<Exit> crash;  // The first program that crashed. SIGPIPE and a kill on purpose are no crash.
  std::size_t failures = 0;   // How many programs failed in any way, which a `grep` may do harmlessly.
};

class ExitWatch {
 public:
  ExitWatch();
  [[nodiscard]] Command watching(Command command) const;
  [[nodiscard]] InnerExits exits() const;

 private:
  TemporaryFolder folder_;
};

// A program that was only `started` never loaded the preloaded library, as a static program does not, so the
// files that it used are unknown.
enum class FileUse { read, started, ran };
// Holds regular files only, by paths with no links in them.
using UsedFiles = std::map<fs::path, FileUse>;

class FileWatch {
 public:
  FileWatch();
  [[nodiscard]] Command watching(Command command) const;
  // Logs a use that the preloaded library cannot see.
  void add(FileUse use, const fs::path& file) const;
  [[nodiscard]] bool has_used_gpu() const;
  [[nodiscard]] UsedFiles files() const;
  // Returns the files that were written from their start.
  [[nodiscard]] std::set<fs::path> written() const;

 private:
  TemporaryFolder folder_;
};

}  // namespace pawl::runner
