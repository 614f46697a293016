// Softmax and the norms, on the row-wise kernels that the kernel benchmarks measure.
#include "graph/ops.h"
#include "graph/ops/row_major_inputs.h"
#include "kernels/row_launcher.h"

namespace pawl::graph {
namespace {

// The kernel's inputs are x and, for a backward pass, the output's gradient.
class RowKernel final : public Kernel {
 public:
  RowKernel(const kernels::Kernel& kernel, const kernels::Problem& problem)
      : plan_(kernel, problem),
        ones_(kernel.signature.weight ? problem.columns : 0, 1.0F),
        unused_dweight_(kernel.signature.dweight ? problem.columns : 0) {}

  void run(std::span<const Operand> inputs, std::span<std::byte* const> outputs,
           std::byte* /*workspace*/) override {
    plan_.run({.x = inputs[0].data,
               .dy = inputs.size() > 1 ? inputs[1].data : nullptr,
               .weight = ones_.data(),
               .out = outputs[0],
               .dweight = unused_dweight_.data()});
  }

 private:
  kernels::RowLauncher plan_;
  std::vector<float> ones_;
  std::vector<float> unused_dweight_;
};

template <const std::string_view& kName>
std::unique_ptr<Kernel> row_kernel(const KernelRequest& request, std::size_t /*variant*/) {
  static const kernels::Kernel& kernel = kernels::find_kernel(kName);
  const std::size_t columns = request.shape.back();
  const kernels::Problem problem{request.dtype, element_count(request.shape) / columns, columns,
                                 request.attributes.scalar};
  return with_row_major_inputs(request, std::make_unique<RowKernel>(kernel, problem));
}

template <const std::string_view& kForward, const std::string_view& kBackward, Saves kSaves>
Tensor along_rows(std::string_view name, const Tensor& x, double epsilon) {
  static constexpr Op kGradient{.name = kBackward, .kernel = row_kernel<kBackward>};
  static const Op kOp{
      .name = name,
      .saves = kSaves,
      .gradient =
          [](const Backward& backward, std::size_t) {
            return dispatch(kGradient,
                            {kSaves == Saves::output ? backward.output : backward.inputs[0], backward.grad},
                            backward.input_shape, backward.attributes);
          },
      .kernel = row_kernel<kForward>};
  if (x.rank() == 0) throw Error(name, "a scalar has no last dimension; unsqueeze() it");
  if (!(epsilon >= 0)) throw Error(name, "epsilon must not be negative");
  return dispatch(kOp, {x}, x.shape(), {.scalar = epsilon});
}

constexpr std::string_view kSoftmaxForward = "softmax_forward";
constexpr std::string_view kSoftmaxBackward = "softmax_backward";
constexpr std::string_view kLayerNormForward = "layernorm_forward";
constexpr std::string_view kLayerNormBackward = "layernorm_backward";
constexpr std::string_view kRmsNormForward = "rmsnorm_forward";
constexpr std::string_view kRmsNormBackward = "rmsnorm_backward";

}  // namespace

Tensor softmax(const Tensor& x) {
  return along_rows<kSoftmaxForward, kSoftmaxBackward, Saves::output>("softmax", x, 0);
}

Tensor layer_norm(const Tensor& x, double epsilon) {
  return along_rows<kLayerNormForward, kLayerNormBackward, Saves::inputs>("layer_norm", x, epsilon);
}

Tensor rms_norm(const Tensor& x, double epsilon) {
  return along_rows<kRmsNormForward, kRmsNormBackward, Saves::inputs>("rms_norm", x, epsilon);
}

}  // namespace pawl::graph
