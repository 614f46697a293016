// Describes the project that a command is about: its folder, pawl.yml, checkout and store.
#pragma once

#include <optional>
#include <string>

#include "core/config/config.h"
#include "core/git/repository.h"
#include "flows/github/event.h"
#include "regress/store/store.h"

namespace pawl::flows {

// A run that was made outside git is stored under this commit.
inline constexpr const char* kNoCommit = "uncommitted";

struct Project {
  std::optional<Repository> repository;
  // The folder of the nearest pawl.yml, or else the repository's top, or else the current folder.
  fs::path root;
  fs::path config_file;  // The file need not exist.
  Config config;
  Seconds budget{};  // The budget is pawl.yml's, unless a flag gives another.
  std::string name;
  bool name_is_guessed = false;  // Neither a flag nor pawl.yml gave the name.
  fs::path home;
  // The private store lives here. It is `home`, except on a runner that empties its workspace.
  fs::path store_home;
  GitHubEvent event;
  Stopwatch since_opened;

  // Returns the revision's full hash. Outside git, no revision has one.
  [[nodiscard]] std::optional<std::string> resolve(const std::string& revision) const {
    return repository ? repository->resolve(revision) : std::nullopt;
  }
  [[nodiscard]] store::StoreLocation store_location() const;
  // Whether a store exists. If none does, opening the store would create one.
  [[nodiscard]] bool has_store() const;
  // Returns the project name to read the store under. A guessed name that the store lacks gives way to the
  // store's only project.
  [[nodiscard]] std::string name_in(store::Store& store) const;
  // Returns a folder below pawl's home, which it makes if need be.
  [[nodiscard]] fs::path folder(const std::string& below) const;
  [[nodiscard]] std::string baseline_branch() const;
  // Returns the pull request's base branch, or else the baseline branch.
  [[nodiscard]] std::string base_branch() const;
  // Returns the checkout's branch, or the event's if the checkout is detached.
  [[nodiscard]] std::string current_branch() const;
  // If `commit` is the test merge that Actions made for the pull request, returns the commit that was merged
  // into.
  [[nodiscard]] std::optional<std::string> merged_into(const std::string& commit) const;
  // Returns where `root` lies in the repository. The path is empty except in a monorepo.
  [[nodiscard]] fs::path subfolder() const;
  // Returns the top of the checkout or worktree whose copy of the project is at `copy`.
  [[nodiscard]] fs::path top_of(const fs::path& copy) const;
  // Returns a file as it was at a commit. A relative path starts at `root`.
  [[nodiscard]] std::optional<std::string> file_at(const std::string& commit, const fs::path& file) const;
  // Returns pawl.yml as it was at a commit, if it was there and can be read.
  [[nodiscard]] std::optional<Config> config_at(const std::string& commit) const;
};

// Opens the project of the current folder and the environment. Throws InputError.
[[nodiscard]] Project open_project(const std::optional<std::string>& config_file,
                                   const std::optional<std::string>& name);

}  // namespace pawl::flows
