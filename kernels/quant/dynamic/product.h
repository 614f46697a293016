// The register tiles that multiply bands of x by a group of weights.
#pragma once

#include "kernels/quant/dynamic/layout.h"

namespace pawl::kernels {

// The x86 extensions that multiply and add a whole word at once.
struct DotInstructions {
  bool avx_vnni = false;
  bool avx512_vnni = false;
  bool avx512_bf16 = false;
};

// Writes the outputs of one group. `y` is the output's row that belongs to the first of `rows`.
void multiply_group(const StripWeights& weights, std::int64_t group, const BandRows& rows, void* y);

}  // namespace pawl::kernels
