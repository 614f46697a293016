#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// Feed-forward; attention.
ShapeSet deepseek_v3_236b(const YamlValue& entry) {
  return layers_of_model(entry, {{1536, 5120}, {7168, 7168}});
}

}  // namespace pawl::runner::shapes
