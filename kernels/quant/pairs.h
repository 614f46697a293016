// y = x Wᵀ in bf16, for packed weights and several rows of x. The weights are decoded to pairs of bf16, on
// which AVX-512's dot product does twice the work of a multiply-add in fp32.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "kernels/dtype.h"

namespace pawl::kernels {

// Every row of x times a few outputs, for one thread.
struct PairBlock {
  static constexpr std::int64_t kOutputs = 32;
  static constexpr std::int64_t kBandRows = 16;
  // Up to so many rows, decoding again for each band hides behind its products.
  static constexpr std::int64_t kMostFusedRows = 32;

  std::int64_t first_output = 0;
  std::int64_t rows = 0;
  std::int64_t slices = 0;
  const Bf16* x = nullptr;  // (bands, slices, kBandRows, Slice::kInputs), padded with zeros.
  Bf16* y = nullptr;
  std::uint32_t* decoded = nullptr;  // Room for the block's weights, if there are more than kMostFusedRows.
};

struct PairProduct {
  DType dtype = DType::bf16;  // Of x and y.
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;

  // Whether this can run, and no matrix unit makes a PanelProduct faster.
  [[nodiscard]] bool suits_processor() const;
  [[nodiscard]] std::size_t workspace_bytes(std::int64_t rows) const;
  // As PackedLinear::run.
  void run(const void* x, std::int64_t rows, void* y, std::byte* workspace,
           const std::function<void(const PairBlock&)>& multiply) const;
};

}  // namespace pawl::kernels
