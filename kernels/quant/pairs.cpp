#include "kernels/quant/pairs.h"

#include <omp.h>

#include <algorithm>

#include "kernels/cpu/dot_instructions.h"
#include "kernels/cpu/gemv.h"
#include "kernels/cpu/targets.h"
#include "kernels/quant/panels.h"

namespace pawl::kernels {
namespace {

constexpr std::int64_t kBandRows = PairBlock::kBandRows;

// The workspace has the bands of x, and then each thread's decoded weights.
struct PairLayout {
  PairLayout(const PairProduct& product, std::int64_t rows)
      : slices(Slice::count_for(product.inputs)),
        bands((rows + kBandRows - 1) / kBandRows),
        x_bytes(bands * slices * kBandRows * Slice::kInputs * sizeof(Bf16)),
        thread_bytes(rows > PairBlock::kMostFusedRows
                         ? slices * Slice::kInputs * PairBlock::kOutputs * sizeof(Bf16)
                         : 0) {}

  std::int64_t slices;
  std::int64_t bands;
  std::size_t x_bytes;
  std::size_t thread_bytes;
};

void copy_into_band(const Bf16* x, std::int64_t rows, std::int64_t inputs, Bf16* band) {
  for (std::int64_t input = 0; input < inputs; input += Slice::kInputs) {
    for (std::int64_t row = 0; row < kBandRows; ++row, band += Slice::kInputs) {
      if (row < rows && input + Slice::kInputs <= inputs) {
        std::copy_n(x + row * inputs + input, Slice::kInputs, band);
        continue;
      }
      std::fill_n(band, Slice::kInputs, Bf16{});
      if (row < rows) std::copy_n(x + row * inputs + input, inputs - input, band);
    }
  }
}

}  // namespace

bool PairProduct::suits_processor() const {
  return dtype == DType::bf16 && inputs > 0 && simd_target() == "AVX3" && dot_instructions().avx512_bf16 &&
         !dot_instructions().amx_bf16;
}

std::size_t PairProduct::workspace_bytes(std::int64_t rows) const {
  const PairLayout layout(*this, rows);
  return layout.x_bytes + omp_get_max_threads() * layout.thread_bytes;
}

void PairProduct::run(const void* x, std::int64_t rows, void* y, std::byte* workspace,
                      const std::function<void(const PairBlock&)>& multiply) const {
  const PairLayout layout(*this, rows);
  auto* const bands = reinterpret_cast<Bf16*>(workspace);
#pragma omp parallel if (rows * outputs * inputs >= kThreadedProducts)
  {
#pragma omp for schedule(static)
    for (std::int64_t row = 0; row < layout.bands * kBandRows; row += kBandRows) {
      copy_into_band(static_cast<const Bf16*>(x) + std::min(row, rows) * inputs, rows - row, inputs,
                     bands + row * layout.slices * Slice::kInputs);
    }
    std::byte* const decoded = workspace + layout.x_bytes + omp_get_thread_num() * layout.thread_bytes;
#pragma omp for schedule(guided)
    for (std::int64_t first = 0; first < outputs; first += PairBlock::kOutputs) {
      multiply({first, rows, layout.slices, bands, static_cast<Bf16*>(y),
                reinterpret_cast<std::uint32_t*>(decoded)});
    }
  }
}

}  // namespace pawl::kernels
