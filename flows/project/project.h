// The project that a command is about: its folder, pawl.yml, checkout and store.
#pragma once

#include <optional>
#include <string>

#include "core/config/config.h"
#include "core/git/repository.h"
#include "flows/github/event.h"
#include "regress/store/store.h"

namespace pawl::flows {

// The commit of a run that was made outside git.
inline constexpr const char* kNoCommit = "uncommitted";

struct Project {
  std::optional<Repository> repository;
  fs::path root;         // The folder of the nearest pawl.yml; else the repository's, or the current one.
  fs::path config_file;  // It need not exist.
  Config config;
  Seconds budget{};  // It is pawl.yml's, unless a flag gives another.
  std::string name;
  bool name_is_guessed = false;  // Neither a flag nor pawl.yml gave it.
  fs::path home;
  fs::path store_home;  // The same, except on a runner that empties its workspace.
  GitHubEvent event;

  [[nodiscard]] store::StoreLocation store_location() const;
  // False if there is nothing to read, and opening the store would create it.
  [[nodiscard]] bool has_store() const;
  // The name to read under. A guessed name that the store lacks gives way to its only project.
  [[nodiscard]] std::string name_in(store::Store& store) const;
  // A folder below pawl's home, which exists afterwards.
  [[nodiscard]] fs::path folder(const std::string& below) const;
  [[nodiscard]] std::string baseline_branch() const;
  // The pull request's own, or else the baseline branch.
  [[nodiscard]] std::string base_branch() const;
  // The checkout's branch; on a detached checkout, the event's.
  [[nodiscard]] std::string current_branch() const;
  // If `commit` is the test merge that Actions made for the pull request: the commit merged into.
  [[nodiscard]] std::optional<std::string> merged_into(const std::string& commit) const;
  // Where `root` lies in the repository. It is empty except in a monorepo.
  [[nodiscard]] fs::path subfolder() const;
  // The top of the checkout or worktree whose copy of the project is at `copy`.
  [[nodiscard]] fs::path top_of(const fs::path& copy) const;
  // A file as it was at a commit. A relative path starts at `root`.
  [[nodiscard]] std::optional<std::string> file_at(const std::string& commit, const fs::path& file) const;
  // pawl.yml as it was at a commit, if it was there and can be read.
  [[nodiscard]] std::optional<Config> config_at(const std::string& commit) const;
};

// From the current folder and the environment. Throws InputError.
[[nodiscard]] Project open_project(const std::optional<std::string>& config_file,
                                   const std::optional<std::string>& name);

}  // namespace pawl::flows
