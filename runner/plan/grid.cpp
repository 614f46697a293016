#include "runner/plan/grid.h"

namespace pawl::runner {
namespace {

// The count is a double, because an integer could overflow.
double point_count(const std::vector<Axis>& axes) {
  double count = 1;
  for (const Axis& axis : axes) {
    if (axis.values.empty()) return 0;
    count *= static_cast<double>(axis.values.size());
  }
  return count;
}

}  // namespace

limits::Excess tally_grid(const std::vector<Axis>& axes, std::size_t copies, std::size_t other_bytes,
                          limits::CaseTally& tally) {
  TextMap longest;
  for (const Axis& axis : axes) {
    std::string& text = longest[axis.name.text];
    for (const Located& value : axis.values) {
      if (value.text.size() > text.size()) text = value.text;
    }
  }
  const std::size_t bytes = other_bytes + limits::label_bytes("", longest);
  if (limits::Excess excess = limits::name_excess("case", bytes)) return excess;
  return tally.add(static_cast<double>(copies) * point_count(axes), bytes);
}

std::vector<TextMap> cross_product(const std::vector<Axis>& axes) {
  std::vector<TextMap> points(static_cast<std::size_t>(point_count(axes)));
  for (std::size_t index = 0; index < points.size(); ++index) {
    std::size_t rest = index;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      points[index].emplace(axis->name.text, axis->values[rest % axis->values.size()].text);
      rest /= axis->values.size();
    }
  }
  return points;
}

}  // namespace pawl::runner
