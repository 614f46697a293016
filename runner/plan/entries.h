// Where benchmarks come from: pawl.yml, the command line, or pawl itself.
#pragma once

#include <string>
#include <vector>

#include "core/config/config.h"
#include "core/io/files.h"
#include "core/process/process.h"

namespace pawl::runner {

[[nodiscard]] std::vector<std::string> builtin_suites();
[[nodiscard]] fs::path builtin_worker();

// The tag of the built-in PyTorch cases. Their worker starts only for those who ask for them.
inline constexpr const char* kTorchTag = "torch";
// Whether the entry's worker is pawl's own, or the project's build of it.
[[nodiscard]] bool is_builtin(const BenchmarkEntry& entry);
// The worker of the built-in PyTorch cases. Throws EnvironmentError if there is no Python.
[[nodiscard]] Command torch_worker(const fs::path& root, const TextMap& environment);

// Returns the program or script that a `worker:` needs in the checkout, or "" if it needs none.
[[nodiscard]] std::string worker_file(const BenchmarkEntry& entry, const fs::path& root);
// How to start a `worker:`, in the checkout's Python prefix if it has one. Throws EnvironmentError.
[[nodiscard]] Command worker_command(const BenchmarkEntry& entry, const fs::path& root,
                                     const TextMap& environment);

// The file of an entry's suite: a built-in one by name, or a path from `root`. Throws InputError.
[[nodiscard]] fs::path suite_file(const BenchmarkEntry& entry, const fs::path& root);

// Returns the entries that a word on the command line names: entries of pawl.yml, a built-in suite or a suite
// file. A word that names none is a glob.
[[nodiscard]] std::vector<BenchmarkEntry> entries_named(const std::string& word,
                                                        const std::vector<BenchmarkEntry>& configured);

}  // namespace pawl::runner
