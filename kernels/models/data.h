// The numbers that every engine gives a model, and how many of its rows a reference computes.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/random.h"

namespace pawl::kernels {

// These are seeds for fill_normal(). In training, the output's gradient is the output times the numbers of
// kGradientSeed.
inline constexpr std::uint64_t kInputSeed = 0;
inline constexpr std::uint64_t kGradientSeed = 1000;

// The row-major (outputs, inputs) weight of a model's linear layer number `layer`, as torch.nn.Linear's.
inline void fill_weight(DType dtype, void* data, std::size_t layer, std::size_t outputs, std::size_t inputs) {
  const auto bound = static_cast<float>(1 / std::sqrt(inputs));
  fill_uniform(dtype, data, outputs * inputs, layer + 1, -bound, bound);
}

// A reference gets about 1e9 operations, within these numbers of rows.
constexpr double reference_rows(double flops_per_row) {
  return std::clamp(1e9 / flops_per_row, 32.0, 4096.0);
}

// Number `i` of `count` indices that are evenly spread from the first to the last of `all`.
constexpr std::size_t spread_index(std::size_t i, std::size_t count, std::size_t all) {
  return count > 1 ? i * (all - 1) / (count - 1) : 0;
}

}  // namespace pawl::kernels
