// The shapes that an entry of `matrix_shapes` stands for.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/yaml.h"

namespace pawl::runner {

// An input of m by k, times a weight of n by k.
struct Shape {
  std::int64_t m = 0;
  std::int64_t k = 0;
  std::int64_t n = 0;

  // Reads "16x1024x4096", or the same sides with commas. Throws InputError at `place`.
  [[nodiscard]] static Shape parse(std::string_view text, const std::string& place);
  [[nodiscard]] std::string text() const;
};

// A set's size is known before its shapes are made, so that a huge set is refused at once.
struct ShapeSet {
  double size = 0;
  std::function<std::vector<Shape>()> make;  // Throws InputError.

  [[nodiscard]] static ShapeSet of(const std::vector<Shape>& shapes);
};

// Throws InputError.
[[nodiscard]] ShapeSet read_shapes(const YamlValue& entry);

}  // namespace pawl::runner
