#include "flows/dashboard/commit_labels.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/process/process.h"
#include "core/text/text.h"
#include "flows/project/links.h"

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
  const std::string page = web_page_of(project);
  return page.empty() ? "" : page + "/commit/";
}

}  // namespace pawl::flows
