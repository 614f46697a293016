#include "regress/judge/verdict.h"

#include <algorithm>

namespace pawl::judge {

Outcome Verdict::outcome() const {
  if (std::any_of(rows.begin(), rows.end(), [](const Row& row) { return row.blocks; }))
    return Outcome::failed;
  return doubts.empty() ? Outcome::passed : Outcome::undecided;
}

ExitStatus Verdict::exit_status(OnUndecided on_undecided) const {
  if (outcome() == Outcome::failed) return ExitStatus::blocked;
  return doubts.empty() || on_undecided == OnUndecided::warn ? ExitStatus::passed : ExitStatus::undecided;
}

}  // namespace pawl::judge
