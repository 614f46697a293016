#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// The sweep's shapes with M ≤ K ≤ N.
ShapeSet small_sweep(const YamlValue& entry) {
  const Powers powers(entry, 10, 14);
  const auto make = [powers] {
    std::vector<Shape> shapes = powers.triples();
    std::erase_if(shapes, [](const Shape& shape) { return shape.m > shape.k || shape.k > shape.n; });
    return shapes;
  };
  const double count = powers.count();
  return {count * (count + 1) * (count + 2) / 6, make};
}

}  // namespace pawl::runner::shapes
