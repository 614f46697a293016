#include "flows/compare/accepted_file.h"

#include <fmt/core.h>

#include "core/io/log.h"
#include "core/io/read_file.h"

namespace pawl::flows {
namespace {

std::vector<Acceptance> acceptances_at(const Project& project, const std::optional<std::string>& commit) {
  if (commit) {
    return parse_acceptances(project.file_at(*commit, kAcceptancesFile).value_or(""), kAcceptancesFile);
  }
  const fs::path file = project.root / kAcceptancesFile;
  return parse_acceptances(fs::exists(file) ? read_yaml_text(file) : "", kAcceptancesFile);
}

}  // namespace

std::vector<Acceptance> acceptances_between(const Project& project,
                                            const std::optional<std::string>& base_commit,
                                            const std::optional<std::string>& head_commit) {
  if (!project.repository) return {};
  const Repository& repository = *project.repository;
  std::vector<Acceptance> acceptances = acceptances_at(project, head_commit);
  if (acceptances.empty() || !base_commit) return {};
  if (!repository.resolve(*base_commit)) {
    warn(fmt::format("git does not have the base {}, so no line of {} is known to be new; fetch it",
                     short_commit(*base_commit), kAcceptancesFile));
    return {};
  }
  mark_already_in_base(acceptances, project.file_at(*base_commit, kAcceptancesFile).value_or(""));
  // A base that is no ancestor of the head may have dropped old lines that the head still has.
  const std::optional<std::string> fork = repository.merge_base(head_commit.value_or("HEAD"), {*base_commit});
  if (fork && fork != base_commit)
    mark_already_in_base(acceptances, project.file_at(*fork, kAcceptancesFile).value_or(""));
  for (Acceptance& line : acceptances) line.hardware = project.config.hardware_aliases.name_of(line.hardware);
  return acceptances;
}

}  // namespace pawl::flows
