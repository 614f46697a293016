#include "flows/project/project.h"

#include <fmt/core.h>

#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/process/environment.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"

namespace pawl::flows {
namespace {

fs::path config_in(const fs::path& folder) {
  return folder /
         (!fs::exists(folder / "pawl.yml") && fs::exists(folder / "pawl.yaml") ? "pawl.yaml" : "pawl.yml");
}

// A monorepo may have a pawl.yml for each project, and the nearest one above the current folder counts.
fs::path project_folder(const fs::path& top) {
  for (fs::path folder = fs::current_path(); is_below(folder, top) && folder != top;
       folder = folder.parent_path()) {
    if (fs::exists(config_in(folder))) return folder;
  }
  return top;
}

std::string guess_name(const std::optional<Repository>& repository, const fs::path& shared_root) {
  std::optional<std::string> name = repository ? repository->origin_name() : std::nullopt;
  if (!name) name = environment_variable("GITHUB_REPOSITORY");
  return name.value_or(shared_root.has_filename() ? shared_root.filename().string() : "project");
}

// Returns a folder for the store outside a self-hosted runner's workspace, which actions/checkout cleans
// before every job.
std::optional<fs::path> lasting_home(const std::string& repository_name) {
  if (environment_variable("PAWL_HOME") || runner_kind() != RunnerKind::self_hosted) return std::nullopt;
  const std::optional<std::string> home = environment_variable("HOME");
  std::optional<std::string> data = environment_variable("XDG_DATA_HOME");
  // A container job's home is emptied between jobs too, so the tool cache is used there.
  if (!data)
    data =
        home && home != "/github/home" ? *home + "/.local/share" : environment_variable("RUNNER_TOOL_CACHE");
  if (!data) return std::nullopt;
  const std::string leaf = fs::path(repository_name).filename();
  return fs::path(*data) / "pawl" / fmt::format("{}-{}", leaf, sha256_hex(repository_name).substr(0, 8));
}

}  // namespace

store::StoreLocation Project::store_location() const {
  return {environment_variable("PAWL_DATABASE_URL"), store_home, !event.pull_request,
          config.hardware_aliases};
}

bool Project::has_store() const { return store_location().url || store::private_store_exists(store_home); }

std::string Project::name_in(store::Store& store) const {
  if (!name_is_guessed) return name;
  const std::vector<std::string> stored = store.projects();
  if (stored.empty() || contains(stored, name)) return name;
  if (stored.size() == 1) return stored.front();
  warn(fmt::format("the store has no project '{}'; choose one with --project: {}", name, join(stored, ", ")));
  return name;
}

fs::path Project::folder(const std::string& below) const {
  make_ignored_folder(home);
  make_ignored_folder(home / below);
  return home / below;
}

std::string Project::baseline_branch() const {
  constexpr std::string_view kRemote = "origin/";
  if (config.baseline)
    return config.baseline->substr(config.baseline->starts_with(kRemote) ? kRemote.size() : 0);
  if (!event.default_branch.empty()) return event.default_branch;
  return repository ? repository->default_branch() : "main";
}

std::string Project::base_branch() const {
  const std::optional<PullRequest>& pull = event.pull_request;
  return pull && !pull->base_branch.empty() ? pull->base_branch : baseline_branch();
}

std::string Project::current_branch() const {
  std::string branch = repository ? repository->current_branch() : "";
  if (!branch.empty()) return branch;
  // A workflow may have checked out something other than the event's commit.
  const bool is_elsewhere = !event.pull_request && repository && !event.commit.empty() &&
                            repository->resolve("HEAD") != event.commit;
  return is_elsewhere ? "" : event.branch;
}

std::optional<std::string> Project::merged_into(const std::string& commit) const {
  if (!repository || !event.pull_request) return std::nullopt;
  const std::vector<std::string> parents = repository->parents(commit);
  const bool is_test_merge =
      parents.size() == 2 &&
      (parents[1] == event.pull_request->head_commit ||
       (event.is_on_test_merge && commit == event.commit && commit != event.pull_request->head_commit));
  return is_test_merge ? std::optional(parents[0]) : std::nullopt;
}

fs::path Project::subfolder() const {
  return repository && root != repository->root() ? root.lexically_relative(repository->root()) : fs::path();
}

fs::path Project::top_of(const fs::path& copy) const {
  const fs::path below = subfolder();
  fs::path top = copy;
  for (auto level = below.begin(); level != below.end(); ++level) top = top.parent_path();
  return top;
}

std::optional<std::string> Project::file_at(const std::string& commit, const fs::path& file) const {
  if (!repository) return std::nullopt;
  return repository->file_at(commit, (root / file).lexically_normal().lexically_relative(repository->root()));
}

std::optional<Config> Project::config_at(const std::string& commit) const {
  const std::optional<std::string> text = file_at(commit, config_file);
  try {
    return text ? std::optional(parse_config(*text, "pawl.yml")) : std::nullopt;
  } catch (const InputError&) {
    // The change that repairs a broken pawl.yml must be able to pass.
    return std::nullopt;
  }
}

Project open_project(const std::optional<std::string>& config_file, const std::optional<std::string>& name) {
  Project project{.repository = Repository::find(fs::current_path()), .event = read_github_event()};
  project.root = project.repository ? project_folder(project.repository->root()) : fs::current_path();
  project.config_file = config_file ? fs::absolute(*config_file).lexically_normal() : config_in(project.root);
  if (config_file || fs::exists(project.config_file)) {
    const std::string shown = shown_path(project.config_file);
    project.config = parse_config(read_yaml_text(shown), shown);
  }
  project.budget = project.config.budget;
  const fs::path shared_root = project.repository ? project.repository->main_root() : project.root;
  project.home = fs::absolute(environment_variable("PAWL_HOME").value_or(shared_root / ".pawl"));
  const std::optional<std::string> given = name ? name : project.config.project;
  project.name_is_guessed = !given;
  project.name = given ? *given : guess_name(project.repository, shared_root);
  if (!given && !project.subfolder().empty()) project.name += "/" + project.subfolder().string();
  project.store_home =
      lasting_home(environment_variable("GITHUB_REPOSITORY").value_or(project.name)).value_or(project.home);
  read_tag_as_pull_request(project.event, project.config.label);
  return project;
}

}  // namespace pawl::flows
