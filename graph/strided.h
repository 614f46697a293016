// Reads a tensor of any layout and dtype as floats in row-major order.
#pragma once

#include <cstddef>

#include "graph/shape.h"
#include "kernels/dtype.h"

namespace pawl::graph {

// Kernels work on this many elements at a time, so that their intermediate values stay in the L1 cache.
constexpr std::size_t kTile = 512;

// Returns how many threads are worth starting for a pass over `elements`.
int threads_for(std::size_t elements);

class StridedReader {
 public:
  StridedReader(const Layout& layout, kernels::DType dtype);

  void copy(const std::byte* data, std::size_t first, std::size_t count, float* to) const;

  // Returns the elements where they are if they are contiguous floats, and otherwise a copy in `scratch`.
  const float* read(const std::byte* data, std::size_t first, std::size_t count, float* scratch) const {
    if (in_place_) return reinterpret_cast<const float*>(data) + first;
    copy(data, first, count, scratch);
    return scratch;
  }

 private:
  Layout runs_;  // Neighbouring dimensions are merged here where they can be.
  kernels::DType dtype_;
  bool in_place_;
};

}  // namespace pawl::graph
