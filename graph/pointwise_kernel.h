// Runs a chain of element-wise ops in one pass over memory, a tile at a time.
#pragma once

#include <optional>

#include "graph/op.h"

namespace pawl::graph {

// Registers number the kernel's inputs first, and then the result of each instruction.
struct Instruction {
  PointwiseLoop loop = nullptr;
  std::size_t x = 0;
  std::optional<std::size_t> y;
  float scalar = 0;
  std::optional<std::size_t> output;  // Which of the kernel's outputs receives the result.
};

// Each result is rounded to the dtype, so a chain gives the same bits as its ops do one by one.
std::unique_ptr<Kernel> fused_kernel(std::vector<Instruction> instructions, const KernelRequest& request);

// Returns the kernel of a single element-wise op.
std::unique_ptr<Kernel> pointwise_kernel(PointwiseLoop loop, const KernelRequest& request);

// Makes a row-major tensor of `shape` from one that broadcasts to it.
std::unique_ptr<Kernel> copy_kernel(DType dtype, const Layout& from, const Shape& shape);

// The loop of a function (float, float) -> float that captures nothing.
template <typename Function>
void pointwise_loop(const float* x, const float* y, float scalar, float* out, std::size_t count) {
  if (y == nullptr) {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) out[i] = Function{}(x[i], scalar);
    return;
  }
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) out[i] = Function{}(x[i], y[i]);
}

struct Identity {
  float operator()(float x, float /*unused*/) const { return x; }
};

}  // namespace pawl::graph
