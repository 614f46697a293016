#include "core/git/repository.h"

#include <fmt/core.h>
#include <set>

#include "core/error.h"
#include "core/git/command.h"
#include "core/process/process.h"
#include "core/text/encoding.h"
#include "core/text/text.h"

namespace pawl {
namespace {

constexpr const char* kMostAncestors = "--max-count=20000";

}  // namespace

std::string revision_start(const std::string& revision) {
  return revision.substr(0, revision.find_first_of("~^"));
}

bool is_full_hash(const std::string& text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::optional<Repository> Repository::find(const fs::path& folder) {
  if (!find_program("git")) return std::nullopt;
  const Output output =
      git::run(folder, {"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"});
  if (output.err.find("dubious ownership") != std::string::npos) {
    throw EnvironmentError("git refuses this checkout:\n" + last_lines(output.err, 5));
  }
  const std::vector<std::string> lines = non_empty_lines(output.out);
  if (!output.exit.ok() || lines.size() != 2) return std::nullopt;
  const fs::path shared = lines[1];
  return Repository(lines[0], shared.filename() == ".git" ? shared.parent_path() : fs::path(lines[0]));
}

std::optional<std::string> Repository::resolve(const std::string& revision) const {
  if (revision.empty() || revision.starts_with('-')) return std::nullopt;
  return git::ask(root_, {"rev-parse", "--verify", "--quiet", revision + "^{commit}"});
}

std::string Repository::current_branch() const { return git::must(root_, {"branch", "--show-current"}); }

std::vector<std::string> Repository::branches() const {
  std::vector<std::string> names =
      non_empty_lines(git::must(root_, {"for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"}));
  for (const std::string& name : non_empty_lines(
           git::must(root_, {"for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/origin"}))) {
    if (name != "HEAD") add_once(names, name);
  }
  return names;
}

std::string Repository::default_branch() const {
  const std::optional<std::string> head = git::ask(root_, {"symbolic-ref", "refs/remotes/origin/HEAD"});
  for (const std::string& name : {replaced(head.value_or(""), "refs/remotes/origin/", ""),
                                  std::string("main"), std::string("master")}) {
    if (!name.empty() && !tips_of(name).empty()) return name;
  }
  const std::vector<std::string> all = branches();
  return all.size() == 1 && !is_shallow() ? all.front() : "main";
}

std::vector<std::string> Repository::tips_of(const std::string& branch) const {
  std::vector<std::string> tips;
  for (const char* prefix : {"refs/heads/", "refs/remotes/origin/"}) {
    if (const std::optional<std::string> tip = resolve(prefix + branch)) add_once(tips, *tip);
  }
  return tips;
}

bool Repository::is_dirty() const {
  return !git::must(root_, {"status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked"})
              .empty();
}

bool Repository::is_shallow() const {
  return git::must(root_, {"rev-parse", "--is-shallow-repository"}) == "true";
}

std::optional<std::string> Repository::origin_name() const {
  return repository_in_url(git::ask(root_, {"config", "--get", "remote.origin.url"}).value_or(""));
}

std::optional<std::string> repository_in_url(std::string url) {
  if (url.find(':') == std::string::npos || url.starts_with("file:")) return std::nullopt;
  if (url.ends_with('/')) url.pop_back();
  if (url.ends_with(".git")) url.resize(url.size() - 4);
  const std::size_t scheme = url.find("://");
  // Only the URL's path is used, because what comes before it may hold a password.
  const std::size_t host_end = scheme == std::string::npos ? url.find(':') : url.find('/', scheme + 3);
  if (host_end == std::string::npos) return std::nullopt;
  const std::vector<std::string> parts = split(url.substr(host_end + 1), '/');
  return parts.size() < 2 ? parts.back() : parts[parts.size() - 2] + "/" + parts.back();
}

std::optional<std::string> Repository::merge_base(const std::string& commit,
                                                  const std::vector<std::string>& others) const {
  if (others.empty()) return std::nullopt;
  git::Arguments arguments{"merge-base", "--end-of-options", commit};
  arguments.insert(arguments.end(), others.begin(), others.end());
  return git::ask(root_, arguments);
}

std::vector<std::string> Repository::parents(const std::string& commit) const {
  constexpr std::string_view kField = "parent ";
  const std::vector<std::string> lines =
      split(git::must(root_, {"cat-file", "--end-of-options", "commit", commit}), '\n');
  std::vector<std::string> found;
  for (std::size_t i = 1; i < lines.size() && lines[i].starts_with(kField); ++i)
    found.push_back(lines[i].substr(kField.size()));
  return found;
}

std::optional<std::string> Repository::first_parent(const std::string& commit) const {
  const std::vector<std::string> all = parents(commit);
  return all.empty() ? std::nullopt : std::optional(all.front());
}

std::vector<std::string> Repository::mainline(const std::string& commit) const {
  if (!resolve(commit)) return {commit};
  return non_empty_lines(git::must(root_, {"rev-list", kMostAncestors, "--first-parent", commit, "--"}));
}

std::vector<std::string> Repository::mainline_since(const std::string& older,
                                                    const std::string& newer) const {
  return non_empty_lines(git::must(root_, {"rev-list", "--first-parent", newer, "^" + older, "--"}));
}

std::vector<std::string> Repository::ancestors(const std::vector<std::string>& line) const {
  const std::string& commit = line.front();
  if (!resolve(commit)) return line;
  std::vector<std::string> commits = line;
  const std::set<std::string_view> first_parents(line.begin(), line.end());
  for (std::string& other : non_empty_lines(git::must(root_, {"rev-list", kMostAncestors, commit, "--"}))) {
    if (!first_parents.contains(other)) commits.push_back(std::move(other));
  }
  return commits;
}

std::size_t Repository::commits_between(const std::string& older, const std::string& newer) const {
  return std::stoul(git::must(
      root_, {"rev-list", "--count", "--first-parent", "--end-of-options", older + ".." + newer, "--"}));
}

std::string Repository::subject(const std::string& commit) const {
  return git::ask(root_,
                  {"log", "-1", "--no-show-signature", "--format=%s", "--end-of-options", commit, "--"})
      .value_or("");
}

std::optional<Timestamp> Repository::commit_time(const std::string& commit) const {
  return parse_timestamp(
      git::ask(root_, {"log", "-1", "--no-show-signature", "--format=%cI", "--end-of-options", commit, "--"})
          .value_or(""));
}

std::optional<std::string> Repository::last_commit_before(const std::string& commit, Timestamp time) const {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::string found =
      git::must(root_, {"rev-list", "-1", "--first-parent", fmt::format("--min-age={}", seconds),
                        "--end-of-options", commit, "--"});
  return found.empty() ? std::nullopt : std::optional(std::move(found));
}

std::optional<std::string> Repository::file_at(const std::string& commit, const fs::path& file) const {
  const Output output =
      git::run(root_, {"cat-file", "--end-of-options", "blob", commit + ":" + file.string()});
  return output.exit.ok() ? std::optional(decode_text(output.out)) : std::nullopt;
}

std::optional<std::string> Repository::fetch(const std::string& refspec, std::optional<int> depth,
                                             const std::string& trusted_server) const {
  git::Arguments arguments =
      git::with_token(trusted_server, {"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"});
  if (is_shallow()) arguments.push_back(depth ? fmt::format("--depth={}", *depth) : "--unshallow");
  arguments.insert(arguments.end(), {"--end-of-options", "origin", refspec});
  const Output output = git::run(root_, arguments, git::kFetchTimeLimit);
  if (output.exit.ok()) return std::nullopt;
  return output.exit.timed_out ? "git fetch timed out" : split(trim(output.err), '\n').front();
}

bool Repository::has_worktree(const fs::path& folder) const {
  const std::optional<Repository> found = fs::exists(folder / ".git") ? find(folder) : std::nullopt;
  return found && fs::equivalent(found->root(), folder) && found->main_root() == main_root_;
}

std::vector<std::string> Repository::tracked_files() const {
  return git::fields(root_, {"ls-files", "-z", "--recurse-submodules"});
}

WorkingFiles Repository::working_files() const {
  WorkingFiles files;
  for (const std::string& entry :
       git::fields(root_, {"status", "--porcelain", "-z", "--no-renames", "--ignored=matching",
                           "--untracked-files=all", "--ignore-submodules=untracked"})) {
    (entry[0] == '!'   ? files.ignored
     : entry[0] == '?' ? files.untracked
                       : files.modified)
        .push_back(entry.substr(3));
  }
  return files;
}

std::vector<std::string> Repository::untracked_matching(const std::vector<std::string>& patterns) const {
  std::vector<std::string> found;
  for (const std::string& pattern : patterns) {
    std::error_code odd_path;
    // An untracked folder is taken whole, without a walk through it.
    const bool is_whole = fs::exists(root_ / pattern, odd_path) &&
                          git::fields(root_, {"ls-files", "-z", "--", pattern}).empty();
    for (std::string path : is_whole ? std::vector{pattern}
                                     : git::fields(root_, {"ls-files", "-z", "--others", "--", pattern})) {
      if (path.ends_with('/')) path.pop_back();
      found.push_back(std::move(path));
    }
  }
  return found;
}

ChangedFiles Repository::changes(const std::string& older, const std::optional<std::string>& newer) const {
  git::Arguments arguments{"diff",          "--name-status",    "-z", "--no-renames",
                           "--no-relative", "--end-of-options", older};
  if (newer) arguments.push_back(*newer);
  arguments.emplace_back("--");
  const std::vector<std::string> fields = git::fields(root_, arguments);
  ChangedFiles files;
  for (std::size_t i = 0; i + 1 < fields.size(); i += 2)
    (fields[i] == "A" ? files.added : files.edited).push_back(fields[i + 1]);
  return files;
}

bool Repository::ignores(const fs::path& file) const {
  return git::run(root_, {"check-ignore", "--quiet", "--", file}).exit.ok();
}

}  // namespace pawl
