// Quantizes x, where the recipe asks for that, and lays it out in bands.
#pragma once

#include "kernels/quant/dynamic/layout.h"

namespace pawl::kernels {

// The largest magnitude in one row of x, or NaN if the row has one.
float largest_input(const StripWeights& weights, const void* x, std::int64_t row);

// Fills in one row of `rows`, with its scale. `amax` matters only to a quantized input.
void prepare_input(const StripWeights& weights, const void* x, std::int64_t row, float amax,
                   const BandRows& rows);

}  // namespace pawl::kernels
