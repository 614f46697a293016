#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

ShapeSet sweep(const YamlValue& entry) {
  const Powers powers(entry, 8, 15);
  const double count = powers.count();
  return {count * count * count, [powers] { return powers.triples(); }};
}

}  // namespace pawl::runner::shapes
