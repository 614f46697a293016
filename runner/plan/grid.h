// Grids of parameter values, and their cross products.
#pragma once

#include <string>
#include <vector>

#include "core/io/limits.h"
#include "core/results/run.h"

namespace pawl::runner {

// A word that a user wrote, and where.
struct Located {
  std::string text;
  std::string place;
};

struct Axis {
  Located name;
  std::vector<Located> values;
};

// Counts the cross product `copies` times, without making it. Each case has `other_bytes` of name besides.
[[nodiscard]] limits::Excess tally_grid(const std::vector<Axis>& axes, std::size_t copies,
                                        std::size_t other_bytes, limits::CaseTally& tally);

// Returns the cross product of a grid that has been tallied, with the last axis changing fastest. No axes
// give one empty point.
[[nodiscard]] std::vector<TextMap> cross_product(const std::vector<Axis>& axes);

}  // namespace pawl::runner
