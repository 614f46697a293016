#include "flows/dashboard/commit_labels.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/process/environment.h"
#include "core/process/process.h"
#include "core/text/text.h"

namespace pawl::flows {
namespace {

constexpr std::size_t kCommitsPerCall = 1000;

std::string ask_git(const Repository& repository, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "git");
  return capture({.arguments = std::move(arguments),
                  .folder = repository.root(),
                  .environment = {{"GIT_NO_LAZY_FETCH", "1"}, {"GIT_TERMINAL_PROMPT", "0"}},
                  .with_secrets = true})
      .out;
}

// The repository's web page, for a remote such as "https://user:token@host/owner/name.git",
// "ssh://git@host:22/owner/name" or "git@host:owner/name".
std::string web_page_of(std::string remote) {
  const std::size_t scheme_end = remote.find("://");
  const bool has_scheme = scheme_end != std::string::npos;
  const std::string scheme = has_scheme ? remote.substr(0, scheme_end) : "ssh";
  if (has_scheme) remote.erase(0, scheme_end + 3);
  // The part before the @ may hold a password, and the site may be public.
  if (const std::size_t at = remote.rfind('@'); at != std::string::npos) remote.erase(0, at + 1);
  const std::size_t host_end = remote.find(has_scheme ? '/' : ':');
  if (scheme == "file" || host_end == std::string::npos || remote.find('/') < host_end) return {};
  const bool is_web = scheme == "http" || scheme == "https";
  const std::string host = remote.substr(0, is_web ? host_end : std::min(host_end, remote.find(':')));
  std::string path = remote.substr(host_end + 1, remote.find_first_of("?#", host_end) - host_end - 1);
  if (path.ends_with('/')) path.pop_back();
  if (path.ends_with(".git")) path.resize(path.size() - 4);
  return host.empty() || path.empty() ? "" : fmt::format("{}://{}/{}", is_web ? scheme : "https", host, path);
}

}  // namespace

void add_subjects(const Project& project, std::vector<dashboard::Commit>& commits) {
  if (!project.repository) return;
  TextMap subjects;
  for (std::size_t first = 0; first < commits.size(); first += kCommitsPerCall) {
    std::vector<std::string> arguments{"log",
                                       "--no-walk=unsorted",
                                       "--ignore-missing",
                                       "--format=%H %s",
                                       "--encoding=UTF-8",
                                       "--no-show-signature"};
    for (std::size_t i = first; i < std::min(commits.size(), first + kCommitsPerCall); ++i) {
      if (is_full_hash(commits[i].commit)) arguments.push_back(commits[i].commit);
    }
    for (const std::string& line : non_empty_lines(ask_git(*project.repository, arguments))) {
      const std::size_t space = std::min(line.find(' '), line.size());
      subjects[line.substr(0, space)] = trim(line.substr(space));
    }
  }
  for (dashboard::Commit& commit : commits) commit.subject = subjects[commit.commit];
}

std::string commit_url_prefix(const Project& project) {
  std::string page;
  if (project.repository)
    page = web_page_of(trim(ask_git(*project.repository, {"config", "--get", "remote.origin.url"})));
  if (const auto name = environment_variable("GITHUB_REPOSITORY"); name && page.empty())
    page =
        web_page_of(environment_variable("GITHUB_SERVER_URL").value_or("https://github.com") + "/" + *name);
  return page.empty() ? "" : page + "/commit/";
}

}  // namespace pawl::flows
