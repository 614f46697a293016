#include "flows/project/checkout_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "core/text/text.h"
#include "flows/project/worktrees.h"
#include "runner/python/prefix.h"

namespace pawl::flows {
namespace {

// Whether the path cannot affect a build: it is a cache that checks its own inputs, or belongs to an editor
// or to pawl.
bool is_harmless(const fs::path& path) {
  static const std::vector<std::string> kNames{
      ".pawl",       "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ccache", ".sccache",
      ".benchmarks", ".idea",       ".vscode",     ".DS_Store",     "*.swp",       "*~"};
  return std::any_of(path.begin(), path.end(),
                     [](const fs::path& name) { return any_glob_matches(kNames, name.native()); });
}

bool is_machine_code(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), 4);
  return start == "\177ELF" || start == "!<ar";
}

// Returns the folders that a build tool has filled, although git does not ignore them.
std::vector<fs::path> build_folders(const std::vector<std::string>& untracked) {
  std::vector<fs::path> folders;
  for (const fs::path file : untracked) {
    if (!contains(
            {"CMakeCache.txt", "build.ninja", "config.status", "CACHEDIR.TAG", "pyvenv.cfg", "PKG-INFO"},
            file.filename().native()))
      continue;
    folders.push_back(file.has_parent_path() ? file.parent_path() : file);
  }
  return folders;
}

}  // namespace

CheckoutFiles list_checkout_files(const Project& project, const fs::path& output_folder) {
  const fs::path& top = project.repository->root();
  WorkingFiles working = project.repository->working_files();
  const std::vector<std::string> inputs = shared_inputs(project);
  const std::vector<fs::path> own_folders{fs::weakly_canonical(project.home),
                                          fs::weakly_canonical(output_folder)};
  const auto is_set_aside = [&](const std::string& path) {
    return is_harmless(path) || top / path == project.config_file ||
           std::ranges::any_of(
               own_folders, [&](const fs::path& own) { return own != top && is_below(top / path, own); }) ||
           std::ranges::any_of(inputs, [&](const std::string& input) { return is_below(path, input); });
  };
  std::erase_if(working.untracked, is_set_aside);
  std::erase_if(working.ignored, is_set_aside);

  CheckoutFiles files{std::move(working.modified), std::move(working.ignored)};
  const std::vector<fs::path> built = build_folders(working.untracked);
  files.leftovers.insert(files.leftovers.end(), built.begin(), built.end());
  for (std::string& file : working.untracked) {
    if (std::ranges::any_of(built, [&](const fs::path& folder) { return is_below(file, folder); })) continue;
    (is_machine_code(top / file) ? files.leftovers : files.uncommitted).push_back(std::move(file));
  }
  // The Python prefix is a leftover too, as it keeps what earlier builds installed.
  if (const runner::PythonPrefix prefix(project.root); project.config.build && prefix.is_built())
    files.leftovers.push_back(shown_path(prefix.folder()));
  return files;
}

CheckoutWatch::CheckoutWatch(const Project& project, std::string commit)
    : project_(project), commit_(std::move(commit)), stamps_(*project.repository) {}

bool CheckoutWatch::has_switched() const { return project_.repository->resolve("HEAD") != commit_; }

std::vector<std::string> CheckoutWatch::take_changes() {
  std::vector<std::string> changed = stamps_.take_changes();
  return project_.event.name.empty() ? changed : std::vector<std::string>();
}

fs::path CheckoutWatch::record() const {
  return project_.home / "built" / sha256_hex(project_.root.string()).substr(0, 12);
}

std::string CheckoutWatch::build_stamp() const {
  return fmt::format("{} {}\n", commit_, sha256_hex(stamps_.digest() + project_.config.build.value_or("")));
}

void CheckoutWatch::forget_build() const { fs::remove(record()); }

void CheckoutWatch::remember_build() const {
  write_file(project_.folder("built") / record().filename(), build_stamp());
}

bool CheckoutWatch::is_built() const { return fs::exists(record()) && read_text(record()) == build_stamp(); }

}  // namespace pawl::flows
