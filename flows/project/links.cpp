#include "flows/project/links.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/git/command.h"
#include "core/process/environment.h"

namespace pawl::flows {
namespace {

// The repository's web page, for a remote such as "https://user:token@host/owner/name.git",
// "ssh://git@host:22/owner/name" or "git@host:owner/name".
std::string page_of_remote(std::string remote) {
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

std::string web_page_of(const Project& project) {
  std::string page;
  if (project.repository)
    page = page_of_remote(
        git::ask(project.repository->root(), {"config", "--get", "remote.origin.url"}).value_or(""));
  if (const auto name = environment_variable("GITHUB_REPOSITORY"); name && page.empty())
    page = page_of_remote(environment_variable("GITHUB_SERVER_URL").value_or("https://github.com") + "/" +
                          *name);
  return page;
}

void add_links(const Project& project, judge::Verdict& verdict) {
  verdict.dashboard_url = project.config.dashboard_url;
  if (std::ranges::none_of(verdict.rows, [](const judge::Row& row) { return row.cause.has_value(); })) return;
  // These letters would end a link in Markdown.
  if (std::string page = web_page_of(project); page.find_first_of(" ()<>\n") == std::string::npos)
    verdict.repository_url = std::move(page);
}

}  // namespace pawl::flows
