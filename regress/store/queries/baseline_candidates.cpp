#include "regress/store/queries/baseline_candidates.h"

#include <fmt/core.h>
#include <algorithm>

#include "regress/store/queries/identity.h"

namespace pawl::store {

BaselineCandidates::BaselineCandidates(Transaction& transaction, const std::string& project,
                                       const std::vector<std::string>& hardware_keys,
                                       std::span<const std::string> ancestors,
                                       const std::vector<std::string>& excluded_runs)
    : transaction_(transaction),
      ancestors_(ancestors),
      excluded_runs_(SqlType::text, excluded_runs),
      project_(find_project(transaction, project)),
      hardware_(find_hardware(transaction, project, hardware_keys)) {
  std::erase(hardware_, 0);
}

std::vector<int> BaselineCandidates::next_commit() {
  while (commits_.empty() && !hardware_.empty() && read_ < ancestors_.size()) read_page();
  if (commits_.empty()) return {};
  return std::move(commits_.extract(commits_.begin()).mapped());
}

void BaselineCandidates::read_page() {
  ArrayParameter commits(SqlType::text);
  for (const std::size_t end = std::min(ancestors_.size(), 4 * read_ + 16); read_ < end; ++read_) {
    if (seen_.insert(ancestors_[read_]).second) commits.add(ancestors_[read_]);
  }
  const std::string sql = fmt::format(R"(
        SELECT distance, id FROM unnest($1::text[]) WITH ORDINALITY AS ancestor (hash, distance),
             LATERAL (SELECT * FROM pawl.baseline_runs WHERE project_id = $2::integer AND {} OFFSET 0) AS run
        WHERE hardware_id = ANY ($3::integer[]) AND name <> ALL ($4::text[])
        ORDER BY time DESC, id DESC)",
                                      commit_is("hash"));
  for (ResultRow& row : transaction_.query(sql, commits, project_,
                                           ArrayParameter(SqlType::integer, hardware_), excluded_runs_)) {
    std::vector<int>& runs = commits_[row.integer()];
    runs.push_back(row.integer());
  }
}

}  // namespace pawl::store
