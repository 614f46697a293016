#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// For each power, its cube and that of one and a half times the side.
ShapeSet pow2_extended(const YamlValue& entry) {
  const Powers powers(entry, 10, 14);
  const auto make = [powers] {
    std::vector<Shape> shapes;
    for (const std::int64_t power : powers.sides()) {
      for (const std::int64_t side : {power, power + power / 2}) shapes.push_back({side, side, side});
    }
    return shapes;
  };
  return {2 * powers.count(), make};
}

}  // namespace pawl::runner::shapes
