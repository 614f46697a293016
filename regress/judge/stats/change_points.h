// Finding where a series moved to a new level and stayed there. docs/alerts.md has the method.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace pawl::judge {

using Points = std::span<const double>;

// The points from `begin` to before `end`, which share one level.
struct Segment {
  std::size_t begin = 0;
  std::size_t end = 0;
  double level = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] Points of(Points points) const { return points.subspan(begin, size()); }
};

struct ChangePoint {
  std::size_t index = 0;  // The first point of the new level.
  double before = 0;      // `before` and `after` are the medians of the two levels.
  double after = 0;

  // The change is a fraction of the size of `before`, so a rise is positive. A change from zero is infinite.
  [[nodiscard]] double change() const;
};

// Returns the change points in order. Values are finite, and may be zero, negative or constant. A change
// under `min_change`, a fraction, is not reported.
[[nodiscard]] std::vector<ChangePoint> detect_changes(std::span<const double> values,
                                                      double min_change = 0.01);

}  // namespace pawl::judge
