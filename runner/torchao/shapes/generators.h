// The shape generators, and what they share. Each reads its entry of `matrix_shapes`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/torchao/shapes.h"

namespace pawl::runner::shapes {

#define PAWL_SHAPES(name) ShapeSet name(const YamlValue& entry);
#include "runner/torchao/shapes/generators.def"
#undef PAWL_SHAPES

[[nodiscard]] ShapeSet listed(const std::vector<Shape>& shapes);

struct Layer {
  std::int64_t k = 0;
  std::int64_t n = 0;
};

// Every layer at each M. The default is torchao's for the models since Llama 4.
[[nodiscard]] ShapeSet layers_of_model(const YamlValue& entry, const std::vector<Layer>& layers,
                                       const std::vector<std::int64_t>& tokens = {16384, 128000});

// The powers of two from `min_power` to `max_power`, both included.
class Powers {
 public:
  Powers(const YamlValue& entry, int default_min, int default_max);

  [[nodiscard]] double count() const { return static_cast<double>(max_) - min_ + 1; }
  // Throws InputError if one is too large to be a side.
  [[nodiscard]] std::vector<std::int64_t> sides() const;
  // Every M, K and N of these sides, with N changing fastest.
  [[nodiscard]] std::vector<Shape> triples() const;

 private:
  int min_;
  int max_;
  std::string place_;
};

// For the keys of other generators, which this one passes over.
void warn_of_keys(const YamlValue& entry, const std::vector<std::string>& unused);

}  // namespace pawl::runner::shapes
