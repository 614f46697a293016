#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// Feed-forward; attention.
ShapeSet deepseek_v3_671b(const YamlValue& entry) {
  return layers_of_model(entry, {{2048, 7168}, {7168, 7168}});
}

}  // namespace pawl::runner::shapes
