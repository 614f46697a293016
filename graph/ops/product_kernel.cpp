#include "graph/ops/product_kernel.h"

#include <algorithm>
#include <array>

#include "graph/counters.h"
#include "graph/pointwise_kernel.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/gemv.h"

namespace pawl::graph {
namespace {

using kernels::GemmAddend;

// The methods follow the order of kProductVariants, without the first variant, gemv.
constexpr kernels::GemmMethod kMethods[] = {
    {.packed = true}, {}, {.packed = true, .via_fp32 = true}, {.via_fp32 = true}};

struct Pack {
  kernels::PackedWeights weights;
  std::uint64_t version = 0;
};

// A constant is packed once for each layout that oneDNN asks for, which can depend on the batch size.
using Packs = std::vector<std::shared_ptr<Pack>>;

class ProductKernel final : public Kernel {
 public:
  static std::unique_ptr<Kernel> create(const KernelRequest& request, kernels::GemmMethod method) {
    if (method.packed && !request.inputs[1].constant) return nullptr;
    auto kernel = std::make_unique<ProductKernel>();
    const kernels::GemmProblem problem{request.dtype, kernel->operand(request, 0),
                                       kernel->operand(request, 1), kernel->addend(request)};
    if (method.packed && kernel->copies_[1].kernel) return nullptr;
    kernel->gemm_ = kernels::Gemm::find(problem, method);
    if (!kernel->gemm_) return nullptr;
    if (method.packed) kernel->packs_ = request.packed;
    kernel->weight_bytes_ = request.inputs[1].layout.extent() * size_of(request.dtype);
    return kernel;
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    std::size_t bytes = gemm_->workspace_bytes();
    for (const Copy& copy : copies_) {
      if (copy.kernel) bytes = std::max(bytes, copy.kernel->workspace_bytes());
    }
    return copied_bytes_ + bytes;
  }

  void run(std::span<const Operand> inputs, std::span<std::byte* const> outputs,
           std::byte* workspace) override {
    std::array<const std::byte*, 3> data{};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      data[i] = inputs[i].data;
      if (!copies_[i].kernel) continue;
      std::byte* const copied = workspace + copies_[i].offset;
      copies_[i].kernel->run(inputs.subspan(i, 1), {&copied, 1}, workspace + copied_bytes_);
      data[i] = copied;
    }
    if (packs_ != nullptr) data[1] = packed(inputs[1]);
    gemm_->run(data[0], data[1], data[2], outputs[0], workspace + copied_bytes_);
  }

 private:
  // An input that the GEMM cannot read where it is.
  struct Copy {
    std::unique_ptr<Kernel> kernel;
    std::size_t offset = 0;
  };

  void copy_first(const KernelRequest& request, std::size_t input, const Shape& shape) {
    copies_[input] = {copy_kernel(request.dtype, request.inputs[input].layout, shape), copied_bytes_};
    copied_bytes_ += aligned(element_count(shape) * size_of(request.dtype));
  }

  kernels::GemmOperand operand(const KernelRequest& request, std::size_t input) {
    const Layout& layout = request.inputs[input].layout;
    Shape shape = layout.shape;
    shape.insert(shape.begin(), request.shape.size() - shape.size(), 1);
    kernels::GemmOperand in_place{shape, broadcast_to(layout, shape).strides};
    if (in_place.is_supported()) return in_place;
    copy_first(request, input, shape);
    return {shape, row_major(shape).strides};
  }

  GemmAddend addend(const KernelRequest& request) {
    if (request.inputs.size() < 3) return GemmAddend::none;
    const Layout& layout = request.inputs[2].layout;
    const Shape row{1, request.shape.back()};
    const bool is_row = broadcasts_to(layout.shape, row);
    const Shape& shape = is_row ? row : request.shape;
    if (!broadcast_to(layout, shape).is_row_major()) copy_first(request, 2, shape);
    return is_row ? GemmAddend::row : GemmAddend::matrix;
  }

  const std::byte* packed(const Operand& weights) {
    if (!pack_) pack_ = shared_pack();
    if (!pack_->weights.packed_by || pack_->version != weights.version) {
      pack_->weights = {};  // The old copy is freed first, so that the two never add up.
      *pack_ = {gemm_->pack(weights.data), weights.version};
      ++counters().weights_packed;
      counters().bytes_replaced += weight_bytes_;
    }
    return pack_->weights.bytes.data();
  }

  std::shared_ptr<Pack> shared_pack() {
    if (!packs_->has_value()) *packs_ = Packs();
    auto& packs = std::any_cast<Packs&>(*packs_);
    const auto found =
        std::find_if(packs.begin(), packs.end(), [&](auto& pack) { return gemm_->can_read(pack->weights); });
    return found != packs.end() ? *found : packs.emplace_back(std::make_shared<Pack>());
  }

  std::shared_ptr<const kernels::Gemm> gemm_;
  std::array<Copy, 3> copies_;
  std::size_t copied_bytes_ = 0;
  std::size_t weight_bytes_ = 0;
  std::any* packs_ = nullptr;
  std::shared_ptr<Pack> pack_;
};

// A linear layer with few rows: b is the transpose of row-major weights.
class GemvKernel final : public Kernel {
 public:
  static std::unique_ptr<Kernel> create(const KernelRequest& request) {
    const Layout& a = request.inputs[0].layout;
    const Layout& b = request.inputs[1].layout;
    if (request.inputs.size() > 2 || b.shape.size() != 2 || !a.is_row_major()) return nullptr;
    const std::int64_t inputs = b.shape[0];
    const std::int64_t outputs = b.shape[1];
    if (inputs < kFewestInputs || b.strides[0] != 1 || b.strides[1] != inputs) return nullptr;
    const std::int64_t rows = element_count(a.shape) / inputs;
    if (rows > kernels::Gemv::kMostRows) return nullptr;
    return std::make_unique<GemvKernel>(kernels::Gemv{request.dtype, rows, inputs, outputs});
  }

  explicit GemvKernel(const kernels::Gemv& gemv) : gemv_(gemv) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return gemv_.workspace_bytes(); }

  void run(std::span<const Operand> inputs, std::span<std::byte* const> outputs,
           std::byte* workspace) override {
    gemv_.run(inputs[0].data, inputs[1].data, outputs[0], workspace);
  }

 private:
  // With fewer inputs, summing the lanes of each output takes longer than its products.
  static constexpr std::int64_t kFewestInputs = 256;

  kernels::Gemv gemv_;
};

}  // namespace

std::unique_ptr<Kernel> product_kernel(const KernelRequest& request, std::size_t variant) {
  return variant == 0 ? GemvKernel::create(request) : ProductKernel::create(request, kMethods[variant - 1]);
}

}  // namespace pawl::graph
