// y = x Wᵀ in fp32, for packed weights and many rows of x. Each thread decodes a block of its own outputs
// straight into the layout that the blocked product reads, so no weight is copied twice.
#pragma once

#include "kernels/quant/panels.h"

namespace pawl::kernels {

struct BlockProduct {
  DType dtype = DType::bf16;  // Of x and y.
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;

  // Whether this is faster than a PanelProduct, which has the dense GEMM's wider vectors and 16-bit products.
  [[nodiscard]] bool suits_processor() const;
  [[nodiscard]] std::size_t workspace_bytes(std::int64_t rows) const;
  // As PackedLinear::run.
  void run(const void* x, std::int64_t rows, void* y, std::byte* workspace, const DecodeSlice& decode) const;
};

}  // namespace pawl::kernels
