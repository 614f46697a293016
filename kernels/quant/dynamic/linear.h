// The linear layer of the recipes that quantize their input or skip weights.
#pragma once

#include "kernels/quant/float8.h"
#include "kernels/quant/linear.h"

namespace pawl::kernels {

enum class StripCode { int8, e4m3, bf16, fp16, fp32 };
enum class StripPattern { dense, two_of_four, blocks };

struct StripFormat {
  // Of the weights. With int8 and e4m3 the input is quantized too, on every call.
  StripCode code = StripCode::bf16;
  StripPattern pattern = StripPattern::dense;
  // One scale for all the weights and one for the whole input, instead of one for each of their rows.
  bool per_tensor = false;
  // What the input is rounded to where the weights are e4m3.
  Float8 input_format = Float8::e4m3;
};

// The code that keeps a weight of `dtype` as it is.
constexpr StripCode exact_code(DType dtype) {
  if (dtype == DType::bf16) return StripCode::bf16;
  return dtype == DType::fp16 ? StripCode::fp16 : StripCode::fp32;
}

// Throws UnsupportedRecipe.
std::unique_ptr<PackedLinear> pack_strips(const DenseWeights& weights, const StripFormat& format);

}  // namespace pawl::kernels
