// What `bisect` and `backfill` share: a range of past commits, and comparisons that outlast an interruption.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "flows/compare/comparison.h"

namespace pawl::flows {

// Fetches what a shallow clone lacks. Throws InputError without a checkout, or without benchmarks.
void require_history_to_measure(const Project& project);

// Returns the commits of two revisions. Throws InputError unless the first is an ancestor of the second.
[[nodiscard]] std::pair<std::string, std::string> ends_of_range(const Repository& repository,
                                                                const std::string& older,
                                                                const std::string& newer);

// The verdict has no doubts. Throws an Error with the status `undecided` if the two sides share code.
[[nodiscard]] judge::Verdict compare_commits(const Project& project, BaseSide& base, BuiltSide& head,
                                             const CompareRequest& request);

class Journal {
 public:
  // Only a `job` with the same `folder`, options and `settings` is resumed. Throws EnvironmentError if
  // another process is on it.
  Journal(const Project& project, const std::string& job, const std::string& folder,
          const MeasureOptions& options, std::vector<std::string> settings, bool restart);

  // `question` holds any texts that tell this comparison from the job's others.
  [[nodiscard]] std::optional<judge::Verdict> comparison(const std::vector<std::string>& question) const;
  void keep_comparison(const std::vector<std::string>& question, const judge::Verdict& verdict) const;
  // Returns why the commit could not be built.
  [[nodiscard]] std::optional<std::string> problem_of(const std::string& commit) const;
  void keep_problem(const std::string& commit, const std::string& problem) const;
  void forget() const;

 private:
  fs::path folder_;
  FileDescriptor lock_;
};

}  // namespace pawl::flows
