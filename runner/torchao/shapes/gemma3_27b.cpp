#include "runner/torchao/shapes/generators.h"

namespace pawl::runner::shapes {

// Query and output; key and value.
ShapeSet gemma3_27b(const YamlValue& entry) { return layers_of_model(entry, {{4096, 4096}, {4096, 1024}}); }

}  // namespace pawl::runner::shapes
