// The comparisons of one bisection. Each is kept on disk until the end, so that none is made twice.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "flows/bisect/bisect.h"
#include "flows/compare/journal.h"

namespace pawl::flows {

// Whether `row` is about the target's series, or about its whole case.
[[nodiscard]] bool concerns(const judge::Row& row, const judge::Row& target);

class ComparisonCache {
 public:
  // Throws EnvironmentError if another process is on the same bisection.
  ComparisonCache(const Project& project, const BisectRequest& request, std::string good, std::string bad);

  // From now on, only these rows' cases are measured.
  void focus_on(std::vector<judge::Row> targets) { focus_ = std::move(targets); }
  // Returns the rows that concern `targets`, or all rows if there is no target. Returns nothing if a commit
  // other than an end does not build.
  // Throws an Error with the status `undecided` if the two sides share code.
  [[nodiscard]] std::optional<judge::Verdict> compare(const std::string& base, const std::string& head,
                                                      const std::vector<judge::Row>& targets);
  // Frees every worktree for the next build, except those of `commits` and of the bad end.
  void keep_only(const std::vector<std::string>& commits);

  [[nodiscard]] const std::vector<std::string>& unbuilt() const { return unbuilt_; }
  void forget_comparisons() { journal_.forget(); }

 private:
  // Returns null if a commit other than an end does not build.
  [[nodiscard]] BaseSide* built(const std::string& commit, const std::string& other);
  [[nodiscard]] BaseSide build(const std::string& commit, const std::string& other);

  const Project& project_;
  MeasureOptions options_;
  std::string good_;
  std::string bad_;
  Journal journal_;
  std::vector<judge::Row> focus_;
  // The bad end stays built, as every other commit is built as a base for it.
  std::map<std::string, BaseSide> built_;
  std::vector<std::string> unbuilt_;
};

}  // namespace pawl::flows
