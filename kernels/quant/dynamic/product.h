// The register tiles that multiply bands of x by a group of weights.
#pragma once

#include "kernels/quant/dynamic/layout.h"

namespace pawl::kernels {

// Writes the outputs of one group. `y` is the output's row that belongs to the first of `rows`.
void multiply_group(const StripWeights& weights, std::int64_t group, const BandRows& rows, void* y);

}  // namespace pawl::kernels
