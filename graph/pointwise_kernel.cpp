#include "graph/pointwise_kernel.h"

#include <algorithm>

#include "graph/strided.h"

namespace pawl::graph {
namespace {

class FusedKernel final : public Kernel {
 public:
  FusedKernel(std::vector<Instruction> instructions, const KernelRequest& request)
      : instructions_(std::move(instructions)),
        dtype_(request.dtype),
        count_(element_count(request.shape)),
        tile_(std::min(kTile, count_)),
        threads_(threads_for(count_)),
        registers_(request.inputs.size() + instructions_.size()) {
    for (const KernelInput& input : request.inputs) {
      readers_.emplace_back(broadcast_to(input.layout, request.shape), dtype_);
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return threads_ * bytes_per_thread(); }

  void run(std::span<const Operand> inputs, std::span<std::byte* const> outputs,
           std::byte* workspace) override {
    if (threads_ == 1) return run_range(0, count_, inputs, outputs, workspace);
    const std::size_t share = (count_ / threads_ / kTile + 1) * kTile;
#pragma omp parallel for schedule(static)
    for (int part = 0; part < threads_; ++part) {
      run_range(part * share, std::min(count_, (part + 1) * share), inputs, outputs,
                workspace + part * bytes_per_thread());
    }
  }

 private:
  // A thread's workspace holds a tile for each register, one for rounding, and then a pointer to each
  // register's values.
  [[nodiscard]] std::size_t tile_bytes() const { return aligned((registers_ + 1) * tile_ * sizeof(float)); }
  [[nodiscard]] std::size_t bytes_per_thread() const {
    return tile_bytes() + aligned(registers_ * sizeof(const float*));
  }

  void run_range(std::size_t begin, std::size_t end, std::span<const Operand> inputs,
                 std::span<std::byte* const> outputs, std::byte* workspace) const {
    auto* const tiles = reinterpret_cast<float*>(workspace);
    auto* const values = reinterpret_cast<const float**>(workspace + tile_bytes());
    for (std::size_t first = begin; first < end; first += tile_) {
      const std::size_t count = std::min(tile_, end - first);
      std::size_t next = 0;
      for (; next < inputs.size(); ++next) {
        values[next] = readers_[next].read(inputs[next].data, first, count, tiles + next * tile_);
      }
      for (const Instruction& instruction : instructions_) {
        void* stored = instruction.output ? outputs[*instruction.output] + first * size_of(dtype_) : nullptr;
        float* result =
            stored != nullptr && dtype_ == DType::fp32 ? static_cast<float*>(stored) : tiles + next * tile_;
        instruction.loop(values[instruction.x], instruction.y ? values[*instruction.y] : nullptr,
                         instruction.scalar, result, count);
        values[next++] = result;
        if (dtype_ == DType::fp32) continue;
        void* rounded = stored != nullptr ? stored : tiles + registers_ * tile_;
        kernels::from_float(dtype_, result, rounded, count);
        if (next < registers_) kernels::to_float(dtype_, rounded, result, count);
      }
    }
  }

  std::vector<Instruction> instructions_;
  std::vector<StridedReader> readers_;
  DType dtype_;
  std::size_t count_;
  std::size_t tile_;
  int threads_;
  std::size_t registers_;
};

}  // namespace

std::unique_ptr<Kernel> fused_kernel(std::vector<Instruction> instructions, const KernelRequest& request) {
  return std::make_unique<FusedKernel>(std::move(instructions), request);
}

std::unique_ptr<Kernel> pointwise_kernel(PointwiseLoop loop, const KernelRequest& request) {
  Instruction only{.loop = loop, .scalar = static_cast<float>(request.attributes.scalar), .output = 0};
  if (request.inputs.size() == 2) only.y = 1;
  return fused_kernel({only}, request);
}

std::unique_ptr<Kernel> copy_kernel(DType dtype, const Layout& from, const Shape& shape) {
  return pointwise_kernel(pointwise_loop<Identity>, {dtype, {{from}}, shape});
}

}  // namespace pawl::graph
