#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// Feed-forward; query and output; key and value.
ShapeSet llama4(const YamlValue& entry) {
  return layers_of_model(entry, {{8192, 5120}, {8192, 8192}, {8192, 1024}});
}

}  // namespace pawl::runner::shapes
