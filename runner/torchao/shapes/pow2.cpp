#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// A cube for each power.
ShapeSet pow2(const YamlValue& entry) {
  const Powers powers(entry, 10, 14);
  const auto make = [powers] {
    std::vector<Shape> shapes;
    for (const std::int64_t side : powers.sides()) shapes.push_back({side, side, side});
    return shapes;
  };
  return {powers.count(), make};
}

}  // namespace pawl::runner::shapes
