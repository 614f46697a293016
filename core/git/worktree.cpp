// Checking a commit out in another folder, with its submodules and LFS files.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "core/git/command.h"
#include "core/git/repository.h"
#include "core/process/environment.h"
#include "core/text/text.h"

namespace pawl {
namespace {

// LFS files are filled in afterwards, and only as far as the checkout has them.
TextMap without_smudging() { return {{"GIT_LFS_SKIP_SMUDGE", "1"}}; }

bool is_lfs_pointer(const fs::path& file) {
  constexpr std::string_view kStart = "version https://git-lfs";
  std::string start(kStart.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), kStart.size());
  return start == kStart;
}

class WorktreeFiller {
 public:
  WorktreeFiller(fs::path checkout, OtherSubmodules others, std::string server)
      : checkout_(std::move(checkout)), others_(others), server_(std::move(server)) {}

  // `target` holds a commit of the repository that the user has at `source`, if anywhere.
  void fill(const fs::path& source, const fs::path& target) const {
    fill_lfs_files(source, target);
    if (!fs::exists(target / ".gitmodules")) return;
    for (const std::string& entry : git::fields(target, {"ls-files", "-z", "--stage"})) {
      if (entry.starts_with("160000 "))
        fill_submodule(source, target, entry.substr(entry.find('\t') + 1), split(entry, ' ')[1]);
    }
  }

 private:
  // The checkout keeps the objects of a submodule even after the head has moved or removed it.
  [[nodiscard]] static std::optional<fs::path> objects_of(const fs::path& source, const fs::path& target,
                                                          const std::string& path) {
    if (fs::exists(source / path / ".git")) return source / path;
    if (!fs::exists(source / ".git")) return std::nullopt;
    for (const std::string& entry :
         git::fields(target, {"config", "-z", "--file", ".gitmodules", "--list"})) {
      constexpr std::string_view kStart = "submodule.";
      const std::string end = ".path\n" + path;
      if (!entry.starts_with(kStart) || !entry.ends_with(end)) continue;
      const std::string name = entry.substr(kStart.size(), entry.size() - kStart.size() - end.size());
      fs::path kept =
          git::must(source, {"rev-parse", "--path-format=absolute", "--git-path", "modules/" + name});
      if (fs::exists(kept / "HEAD")) return kept;
    }
    return std::nullopt;
  }

  // A job's credentials are in the configuration of its checkout, which another repository does not read.
  // The credentials are passed in variables, because any user can see a process's arguments.
  [[nodiscard]] TextMap credentials() const {
    TextMap variables = without_smudging();
    int count = parse_integer(environment_variable("GIT_CONFIG_COUNT").value_or("")).value_or(0);
    const Output found =
        git::run(checkout_, {"config", "-z", "--local", "--includes", "--get-regexp",
                             R"(^(http\..*extraheader|url\..*insteadof|core\.sshcommand)$)"});
    for (const std::string& entry : split(found.out, '\0')) {
      const std::size_t end = entry.find('\n');
      if (end == npos) continue;
      variables[fmt::format("GIT_CONFIG_KEY_{}", count)] = entry.substr(0, end);
      variables[fmt::format("GIT_CONFIG_VALUE_{}", count)] = entry.substr(end + 1);
      variables["GIT_CONFIG_COUNT"] = std::to_string(++count);
    }
    return variables;
  }

  // A job often has a token and no SSH key, so the server's SSH addresses are tried again over HTTPS.
  [[nodiscard]] Output run_online(const fs::path& folder, git::Arguments arguments,
                                  const TextMap& variables) const {
    Output output = git::run(folder, git::with_token(server_, arguments), git::kFetchTimeLimit, variables);
    if (output.exit.ok() || !environment_variable("GITHUB_TOKEN")) return output;
    arguments.insert(arguments.begin(),
                     {"-c", fmt::format("url.{}/.insteadOf=git@{}:", server_, split(server_, '/').back())});
    return git::run(folder, git::with_token(server_, arguments), git::kFetchTimeLimit, variables);
  }

  // Returns false if the commit is neither among those objects nor at their origin.
  [[nodiscard]] bool copy_submodule(const fs::path& objects, const fs::path& folder,
                                    const std::string& commit) const {
    const std::string git_folder = fs::exists(objects / ".git") ? objects / ".git" : objects;
    // The work tree that the kept objects name may be gone.
    const git::Arguments at{"--git-dir", git_folder, "--work-tree", folder};
    const auto there = [&](git::Arguments arguments) {
      arguments.insert(arguments.begin(), at.begin(), at.end());
      return arguments;
    };
    if (!git::ask(folder, there({"cat-file", "-e", commit + "^{commit}"})) &&
        !run_online(folder,
                    there({"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", commit}), {})
             .exit.ok())
      return false;
    const std::optional<std::string> origin =
        git::ask(folder, there({"config", "--get", "remote.origin.url"}));
    const std::string own_objects =
        git::must(folder, there({"rev-parse", "--path-format=absolute", "--git-common-dir"}));
    git::must(folder,
              {"init", "--quiet", commit.size() == 64 ? "--object-format=sha256" : "--object-format=sha1"});
    write_file(folder / ".git/objects/info/alternates", own_objects + "/objects\n");
    if (fs::exists(own_objects + "/shallow"))
      fs::copy_file(own_objects + "/shallow", folder / ".git/shallow");
    git::must(folder, {"config", "lfs.storage", own_objects + "/lfs"});
    if (origin) git::must(folder, {"config", "remote.origin.url", *origin});
    git::must(folder, {"checkout", "--quiet", "--detach", commit}, without_smudging());
    return true;
  }

  void fill_submodule(const fs::path& source, const fs::path& target, const std::string& path,
                      const std::string& commit) const {
    const bool is_left_empty = fs::is_directory(source / path) && fs::is_empty(source / path);
    if (is_left_empty && others_ == OtherSubmodules::left_out) return;
    const std::optional<fs::path> objects = objects_of(source, target, path);
    if (!objects || !copy_submodule(*objects, target / path, commit)) {
      const Output output = run_online(target, {"submodule", "update", "--init", "--", path}, credentials());
      if (!output.exit.ok() && is_left_empty) return;
      if (!output.exit.ok())
        throw EnvironmentError(fmt::format("its submodule '{}' cannot be fetched: {}", path,
                                           replaced(last_lines(output.err, 2), "\n", " ")));
    }
    if (fs::exists(target / path / ".git")) fill(source / path, target / path);
  }

  void fill_lfs_files(const fs::path& source, const fs::path& target) const {
    std::vector<std::string> wanted = git::fields(target, {"ls-files", "-z", ":(attr:filter=lfs)"});
    const auto is_left_out = [&](const std::string& file) { return is_lfs_pointer(source / file); };
    const auto is_filled = [&](const std::string& file) {
      return fs::exists(source / file) && !is_left_out(file);
    };
    // A checkout that was made without LFS has only pointers, and then so has the worktree.
    if (std::any_of(wanted.begin(), wanted.end(), is_left_out) &&
        std::none_of(wanted.begin(), wanted.end(), is_filled))
      return;
    const auto drop_filled = [&] {
      std::erase_if(wanted, [&](const std::string& file) {
        return is_left_out(file) || !is_lfs_pointer(target / file);
      });
      return wanted.empty();
    };
    const auto lfs = [&](const git::Arguments& arguments) {
      // git-lfs wants its filter and a folder for its hooks, which are not to be the user's.
      const TemporaryFolder hooks;
      git::Arguments all{
          "-c", "core.hooksPath=" + hooks.path().string(), "-c", "filter.lfs.process=git-lfs filter-process",
          "-c", "filter.lfs.clean=git-lfs clean -- %f",    "lfs"};
      all.insert(all.end(), arguments.begin(), arguments.end());
      return run_online(target, all, {});
    };
    if (drop_filled()) return;
    static_cast<void>(lfs({"checkout"}));
    if (drop_filled()) return;
    constexpr std::size_t kMostNamed = 200;
    const bool can_name = wanted.size() <= kMostNamed && join(wanted, "").find_first_of(",[\\") == npos;
    const Output output =
        lfs(can_name ? git::Arguments{"pull", "--include", join(wanted, ",")} : git::Arguments{"pull"});
    if (!drop_filled())
      throw EnvironmentError(
          fmt::format("its LFS file '{}' cannot be fetched: {}", wanted.front(), last_lines(output.err, 1)));
  }

  fs::path checkout_;
  OtherSubmodules others_;
  std::string server_;
};

}  // namespace

std::string Repository::left_out_parts() const {
  std::vector<std::string> parts = git::fields(root_, {"ls-files", "-z", ":(attr:filter=lfs)"});
  std::erase_if(parts, [&](const std::string& file) { return !is_lfs_pointer(root_ / file); });
  const bool has_submodules = fs::exists(root_ / ".gitmodules");
  for (const std::string& line : non_empty_lines(
           has_submodules ? git::ask(root_, {"submodule", "status", "--recursive"}).value_or("") : "")) {
    if (line.starts_with('-')) parts.push_back(line.substr(line.find(' ')));
  }
  return join(parts, "\n");
}

void Repository::check_out_elsewhere(const std::string& commit, const fs::path& folder,
                                     OtherSubmodules others, const std::string& trusted_server) const {
  fs::remove_all(folder);
  git::must(root_,
            {"worktree", "add", "--quiet", "--force", "--force", "--detach", "--", folder.string(), commit},
            without_smudging());
  WorktreeFiller(root_, others, trusted_server).fill(root_, folder);
}

}  // namespace pawl
