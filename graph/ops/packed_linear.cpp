#include <fmt/core.h>

#include "graph/autograd.h"
#include "graph/ops.h"
#include "graph/ops/row_major_inputs.h"
#include "kernels/quant/linear.h"

namespace pawl::graph {
namespace {

class PackedLinearKernel final : public Kernel {
 public:
  explicit PackedLinearKernel(const KernelRequest& request)
      : layer_(std::static_pointer_cast<const kernels::PackedLinear>(request.attributes.state)),
        rows_(element_count(request.shape) / request.shape.back()) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return layer_->workspace_bytes(rows_); }

  void run(std::span<const Operand> inputs, std::span<std::byte* const> outputs,
           std::byte* workspace) override {
    layer_->run(inputs[0].data, rows_, outputs[0], workspace);
  }

 private:
  std::shared_ptr<const kernels::PackedLinear> layer_;
  std::int64_t rows_;
};

constexpr Op kPackedLinear{.name = "packed_linear", .kernel = [](const KernelRequest& request, std::size_t) {
                             return with_row_major_inputs(request,
                                                          std::make_unique<PackedLinearKernel>(request));
                           }};

}  // namespace

Tensor linear(const Tensor& x, const PackedWeight& weight) {
  if (x.rank() == 0 || x.shape().back() != weight.inputs || x.dtype() != weight.dtype) {
    throw Error("linear",
                fmt::format("the input is {} {}, but the packed weights take {} [..., {}]", name(x.dtype()),
                            to_string(x.shape()), name(weight.dtype), weight.inputs));
  }
  // Without this check, the layers before this one would silently get no gradient.
  if (x.requires_grad() && grad_mode() == GradMode::enabled) {
    throw Error("linear", "packed weights pass no gradient back; detach() the input, or turn gradients off");
  }
  Shape shape = x.shape();
  shape.back() = weight.outputs;
  return dispatch(kPackedLinear, {x}, std::move(shape), {.state = weight.layer});
}

}  // namespace pawl::graph
