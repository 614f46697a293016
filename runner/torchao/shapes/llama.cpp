#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// Attention's two projections, then the feed-forward block's.
ShapeSet llama(const YamlValue& entry) {
  return layers_of_model(entry, {{8192, 1280}, {1024, 8192}, {8192, 7168}, {3584, 8192}}, {16384});
}

}  // namespace pawl::runner::shapes
