// How an op is defined. One definition serves eager, jit and compiled execution, forward and backward.
#pragma once

#include <any>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "graph/tensor.h"

namespace pawl::graph {

struct Attributes {
  double scalar = 0;
  // `scalar` is multiplied so many times by the dynamic batch size, once that is known.
  int batch_power = 0;
  std::size_t first_dimension = 0;
  std::size_t second_dimension = 0;
  std::int64_t offset = 0;            // The offset counts along `first_dimension`.
  std::shared_ptr<const void> state;  // Only the op itself reads this. A trace keeps it alive.
};

struct Operand {
  const std::byte* data = nullptr;
  std::uint64_t version = 0;  // For a constant, this is Storage::version.
};

// An op prepared for fixed layouts. Its outputs are row-major.
class Kernel {
 public:
  virtual ~Kernel() = default;
  [[nodiscard]] virtual std::size_t workspace_bytes() const { return 0; }
  virtual void run(std::span<const Operand> inputs, std::span<std::byte* const> outputs,
                   std::byte* workspace) = 0;
};

// Rounds up, so that what follows in a workspace starts on a cache line.
constexpr std::size_t aligned(std::size_t bytes) {
  return (bytes + kernels::Buffer::kAlignment - 1) & ~(kernels::Buffer::kAlignment - 1);
}

struct KernelInput {
  Layout layout;
  bool constant = false;  // Every run passes the same storage, so a packed copy is worth keeping.
};

struct KernelRequest {
  DType dtype = DType::fp32;
  std::vector<KernelInput> inputs;
  Shape shape;  // The output has this shape.
  Attributes attributes;
  // The kernels for all batch sizes share this place for packed copies of constant inputs.
  std::any* packed = nullptr;
};

// What an op's gradient is computed from. `inputs` and `output` are there only if the op saves them.
struct Backward {
  const Tensor& grad;
  std::span<const Tensor> inputs;
  const Tensor& output;
  const Shape& input_shape;
  const Attributes& attributes;
};

enum class Saves { nothing, inputs, output };

// out[i] = f(x[i], y[i]), or f(x[i], scalar) where `y` is null.
using PointwiseLoop = void (*)(const float* x, const float* y, float scalar, float* out, std::size_t count);

struct Op {
  std::string_view name;
  Saves saves = Saves::nothing;
  // Returns the gradient of one input, which may have the broadcast shape. The function is written with
  // other ops so that it can be traced, and is null for an op that no gradient passes through.
  Tensor (*gradient)(const Backward& backward, std::size_t input) = nullptr;

  // An op has exactly one of `view`, `pointwise` and `kernel`.
  Layout (*view)(const Layout& input, const Shape& shape, const Attributes& attributes) = nullptr;
  PointwiseLoop pointwise = nullptr;
  // Returns null if the variant does not apply. Without autotuning, the first variant that applies is used.
  std::unique_ptr<Kernel> (*kernel)(const KernelRequest& request, std::size_t variant) = nullptr;
  std::span<const std::string_view> variants;  // The variants are named if there are several.
};

// Runs `op`, and records it on the tape; or adds it to the trace in progress. `shape` is the output's.
Tensor dispatch(const Op& op, std::span<const Tensor> inputs, Shape shape, const Attributes& attributes = {});
inline Tensor dispatch(const Op& op, std::initializer_list<Tensor> inputs, Shape shape,
                       const Attributes& attributes = {}) {
  return dispatch(op, std::span(inputs.begin(), inputs.size()), std::move(shape), attributes);
}

std::unique_ptr<Kernel> default_kernel(const Op& op, const KernelRequest& request);

// Runs a kernel that has one output, with a temporary workspace.
void run_once(Kernel& kernel, std::span<const Operand> inputs, std::byte* output);

}  // namespace pawl::graph
