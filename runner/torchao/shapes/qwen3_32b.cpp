#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// Query and output; key and value.
ShapeSet qwen3_32b(const YamlValue& entry) { return layers_of_model(entry, {{5120, 5120}, {5120, 640}}); }

}  // namespace pawl::runner::shapes
