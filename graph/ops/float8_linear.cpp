#include "graph/float8_linear.h"

#include <fmt/core.h>

#include "graph/ops.h"
#include "graph/ops/row_major_inputs.h"
#include "kernels/training/float8_product.h"

namespace pawl::graph {
namespace {

using kernels::TrainingRecipe;

// One of the layer's three products.
struct Role {
  std::optional<kernels::ProductCasts> TrainingRecipe::*casts;
  bool a_summed_along_rows;
  bool b_summed_along_rows;
};

constexpr Role kOutput{
    .casts = &TrainingRecipe::output, .a_summed_along_rows = true, .b_summed_along_rows = true};
constexpr Role kGradInput{
    .casts = &TrainingRecipe::grad_input, .a_summed_along_rows = true, .b_summed_along_rows = false};
constexpr Role kGradWeight{
    .casts = &TrainingRecipe::grad_weight, .a_summed_along_rows = false, .b_summed_along_rows = false};

constexpr std::string_view kVariants[] = {"via bf16", "via fp32"};

const TrainingRecipe& recipe_of(const Attributes& attributes) {
  return *static_cast<const TrainingRecipe*>(attributes.state.get());
}

class Float8Kernel final : public Kernel {
 public:
  explicit Float8Kernel(std::unique_ptr<kernels::Float8Product> product) : product_(std::move(product)) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return product_->workspace_bytes(); }
  void run(std::span<const Operand> inputs, std::span<std::byte* const> outputs,
           std::byte* workspace) override {
    product_->run(inputs[0].data, inputs[1].data, outputs[0], workspace);
  }

 private:
  std::unique_ptr<kernels::Float8Product> product_;
};

template <const Role& kRole>
std::unique_ptr<Kernel> float8_kernel(const KernelRequest& request, std::size_t variant) {
  const auto operand = [&](std::size_t input, bool summed_along_rows) {
    const Shape& shape = request.inputs[input].layout.shape;
    return kernels::CastOperand{static_cast<std::size_t>(shape[0]), static_cast<std::size_t>(shape[1]),
                                summed_along_rows};
  };
  auto product = kernels::Float8Product::find(
      {request.dtype, (recipe_of(request.attributes).*kRole.casts).value(),
       operand(0, kRole.a_summed_along_rows), operand(1, kRole.b_summed_along_rows)},
      variant == 0 ? DType::bf16 : DType::fp32);
  return product ? with_row_major_inputs(request, std::make_unique<Float8Kernel>(std::move(product)))
                 : nullptr;
}

constexpr Op kGradInputOp{
    .name = "float8_linear_grad_input", .kernel = float8_kernel<kGradInput>, .variants = kVariants};
constexpr Op kGradWeightOp{
    .name = "float8_linear_grad_weight", .kernel = float8_kernel<kGradWeight>, .variants = kVariants};

// The casts count as the identity, so the gradients are a linear layer's, cast in their turn.
Tensor float8_gradient(const Backward& backward, std::size_t input) {
  const TrainingRecipe& recipe = recipe_of(backward.attributes);
  const Tensor& grad = backward.grad;
  const Tensor& other = backward.inputs[1 - input];
  if (input == 0 && !recipe.grad_input) return mm(grad, other);
  if (input == 1 && !recipe.grad_weight) return mm(transpose(grad), other);
  return dispatch(input == 0 ? kGradInputOp : kGradWeightOp, {grad, other}, backward.input_shape,
                  backward.attributes);
}

constexpr Op kFloat8Linear{.name = "float8_linear",
                           .saves = Saves::inputs,
                           .gradient = float8_gradient,
                           .kernel = float8_kernel<kOutput>,
                           .variants = kVariants};

}  // namespace

Tensor float8_linear(const Tensor& x, const Tensor& weight, const TrainingRecipe& recipe) {
  if (x.rank() != 2 || weight.rank() != 2 || x.shape()[1] != weight.shape()[1]) {
    throw Error(kFloat8Linear.name,
                fmt::format("the input is {} and the weight {}; they must be matrices with equally long rows",
                            to_string(x.shape()), to_string(weight.shape())));
  }
  if (!recipe.output) return linear(x, weight);
  return dispatch(kFloat8Linear, {x, weight}, {x.shape()[0], weight.shape()[0]},
                  {.state = std::make_shared<TrainingRecipe>(recipe)});
}

}  // namespace pawl::graph
