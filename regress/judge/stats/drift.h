// Finding many small steps that add up to more than the tolerance. docs/verdicts.md has the method.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/results/run.h"

namespace pawl::judge {

struct Drift {
  std::size_t since = 0;  // The last commit at the accepted level.
  double accepted = 0;
  double change = 0;  // The present level / accepted - 1.
};

struct DriftOptions {
  double tolerance = 0;
  Better better = Better::lower;
  bool is_exact = false;
};

// `values` has one for each commit, oldest first, and ends with the head's. The accepted level is the
// best one since the last single step beyond the tolerance. Returns nothing unless the present is
// worse than the accepted level by more than the tolerance.
[[nodiscard]] std::optional<Drift> find_drift(std::span<const double> values, const DriftOptions& options);

}  // namespace pawl::judge
