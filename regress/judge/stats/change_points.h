// Where a series moved to a new level and stayed there. docs/detection.md has the method.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace pawl::judge {

struct ChangePoint {
  std::size_t index = 0;  // The first point of the new level.
  double before = 0;      // The medians of the two segments.
  double after = 0;

  // As a fraction of the size of `before`, so that a rise is positive. Infinite from zero.
  [[nodiscard]] double change() const;
};

// In order. Values are finite, and may be zero, negative or constant. A shift under `min_change`, a
// fraction, is not reported.
[[nodiscard]] std::vector<ChangePoint> detect_changes(std::span<const double> values,
                                                      double min_change = 0.01);

}  // namespace pawl::judge
