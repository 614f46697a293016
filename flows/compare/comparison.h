// The one comparison of two built sides, which `ci`, `ab`, `bisect` and the nightly share.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "flows/compare/base_side.h"
#include "regress/judge/judge.h"

namespace pawl::flows {

// All that the judge needs, and what a reader must know beside its rows.
struct Comparison {
  std::vector<Run> base;  // Each side has a run for each hardware. The base has none if it proves nothing.
  std::vector<Run> head;
  judge::JudgeOptions judging;
  std::vector<std::string> notes;

  [[nodiscard]] judge::Verdict verdict() const;
};

struct CompareRequest {
  MeasureOptions measuring;
  judge::JudgeOptions judging;
  // If it is set, only these rows are measured again.
  std::function<bool(const judge::Row&)> wanted;
  // If it is set, it says whether the base's own job had this failure too, so that the change repairs it.
  std::function<bool(const CaseResult&)> failed_in_own_job;
};

// Checks that the sides are apart, tries failures again, and takes paired rounds of whatever is in doubt. A
// result that passes when it is tried again replaces its failure in the side's run.
[[nodiscard]] Comparison compare_sides(const Project& project, BaseSide& base, BuiltSide& head,
                                       const CompareRequest& request);

// The same where no base is built, and `stored` are the runs that stand for it, if any.
[[nodiscard]] Comparison compare_with_stored(const Project& project, std::vector<Run> stored, BuiltSide& head,
                                             const CompareRequest& request);

// The failure that stands for a commit which cannot be built or listed.
[[nodiscard]] CaseResult build_failure(const std::string& reason);
[[nodiscard]] bool is_build_failure(const CaseResult& result);

[[nodiscard]] std::mt19937_64 random_for(const MeasureOptions& options);

}  // namespace pawl::flows
