#include "core/text/text.h"
#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// Those of `shapes`, each as [M, K, N] or as MxKxN.
ShapeSet custom(const YamlValue& entry) {
  warn_of_keys(entry, {"min_power", "max_power"});
  std::vector<Shape> shapes;
  for (const YamlValue& shape : entry.items_at("shapes")) {
    std::vector<std::string> sides;
    for (const YamlValue& side : shape.items()) sides.push_back(side.text());
    if (sides.size() == 1 && parse_number(sides.front()))
      shape.fail("'shapes' is a list of shapes, each in brackets of its own; write [[M, K, N]]");
    shapes.push_back(Shape::parse(join(sides, ", "), shape.place()));
  }
  if (shapes.empty()) entry.fail("'custom' lists no shape; add a line such as 'shapes: [[16, 1024, 4096]]'");
  return listed(shapes);
}

}  // namespace pawl::runner::shapes
