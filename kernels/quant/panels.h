// y = x Wᵀ for packed weights and many rows of x. The weights are decoded a panel at a time, into memory
// that stays in the cache, and each panel goes through the dense GEMM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "kernels/dtype.h"

namespace pawl::kernels {

// Writes the `inputs` weights of one output, scales applied. Several threads call it at once. `weights`
// is aligned as a Buffer is, and may be written up to the next multiple of kDecodeSlack.
using DecodeRow = std::function<void(std::int64_t output, float* weights)>;
inline constexpr std::int64_t kDecodeSlack = 256;

// For formats that keep the weights of one input together: a few inputs of a run of outputs, scales applied.
struct Slice {
  static constexpr std::int64_t kInputs = 16;
  static constexpr std::int64_t count_for(std::int64_t inputs) { return (inputs + kInputs - 1) / kInputs; }

  std::int64_t first_output = 0;  // A multiple of 16.
  std::int64_t outputs = 0;
  std::int64_t first_input = 0;  // A multiple of kInputs.
  std::int64_t inputs = 0;
  float* weights = nullptr;  // Has room for (kInputs, stride), and is aligned as a Buffer is.
  std::int64_t stride = 0;   // A multiple of 16.
};
using DecodeSlice = std::function<void(const Slice& slice)>;

struct PanelProduct {
  DType dtype = DType::bf16;  // Of x and y. The decoded weights are rounded to it, at worst.
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;

  [[nodiscard]] std::size_t workspace_bytes(std::int64_t rows) const;
  // As PackedLinear::run.
  void run(const void* x, std::int64_t rows, void* y, std::byte* workspace, const DecodeRow& decode) const;

  [[nodiscard]] std::size_t slice_workspace_bytes(std::int64_t rows) const;
  void run_slices(const void* x, std::int64_t rows, void* y, std::byte* workspace,
                  const DecodeSlice& decode) const;
};

}  // namespace pawl::kernels
