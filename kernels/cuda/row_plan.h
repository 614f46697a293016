// Runs one of the eight row-wise kernels on the GPU. The formulas are those of kernels/row_launcher.h.
//
//   const RowPlan plan(find_row_kernel("softmax_forward"), {DType::bf16, rows, columns});
//   plan.run({.x = logits, .out = probabilities}, stream);
#pragma once

#include <span>
#include <string_view>

#include "kernels/cuda/rows/launchers.h"
#include "kernels/kernel.h"

namespace pawl::kernels::cuda {

struct RowKernel : Kernel {
  void (*launch)(const RowJob&) = nullptr;
};

std::span<const RowKernel> row_kernels();
// Throws std::invalid_argument, with the names that exist.
const RowKernel& find_row_kernel(std::string_view name);

// Owns the workspace, so one stream at a time may use a plan.
class RowPlan {
 public:
  // For the current device. Throws std::invalid_argument for a width that row_layout() refuses.
  RowPlan(const RowKernel& kernel, const Problem& problem);
  RowPlan(const RowKernel& kernel, const Problem& problem, const RowLayout& layout);

  // Only queues work, so it can be captured in a graph. The operands are on the device. `x`, `dy` and a
  // matrix `out` may start anywhere, but equally far past a multiple of 16 bytes: otherwise, and for a
  // missing operand, it throws std::invalid_argument. A target out of range makes its row's results NaN.
  void run(const Operands& operands, cudaStream_t stream) const;

  // What a plan made now would use.
  static RowLayout layout_for(const RowKernel& kernel, const Problem& problem);

 private:
  RowKernel kernel_;
  Problem problem_;
  RowLayout layout_;
  DeviceBuffer workspace_;
};

}  // namespace pawl::kernels::cuda
