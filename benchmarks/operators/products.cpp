// mm, matmul, bmm and addmm, through the graph runtime.
#include <pawl/benchmark.h>

#include <algorithm>
#include <string>

#include "benchmarks/operators/product_cases.h"
#include "benchmarks/support/parameters.h"
#include "graph/autograd.h"
#include "graph/compile.h"
#include "graph/ops.h"
#include "kernels/cpu/gemm.h"
#include "kernels/reference/error.h"
#include "kernels/reference/gemm.h"

namespace pawl::benchmarks {
namespace {

using graph::Tensor;
using graph::Tensors;

struct Product {
  // `arguments` are a and, for addmm, the addend. `b` is captured, as a layer's weight would be.
  Tensor (*apply)(const Tensors& arguments, const Tensor& b) = nullptr;
  bool batched = false;
  bool has_addend = false;
  bool transposable = false;
};

struct Problem {
  kernels::DType dtype;
  std::int64_t batch, m, k, n;
  bool backward;
};

Problem problem_of(const State& state, const Product& product) {
  std::vector<std::int64_t> sizes = state.shape("shape", product.batched ? 4 : 3);
  if (!product.batched) sizes.insert(sizes.begin(), 1);
  return {dtype_of(state), sizes[0], sizes[1], sizes[2], sizes[3], state.text("pass") == "backward"};
}

// An upper bound: each matrix, its gradient, and for 16-bit dtypes the fp32 and packed copies.
double memory_needed(const Problem& p, bool autotuned) {
  const double m = p.m;
  const double k = p.k;
  const double n = p.n;
  const double elements = p.batch * (2 * m * k + 2 * k * n + 2 * m * n);
  const std::size_t bytes = size_of(p.dtype) + (p.dtype == kernels::DType::fp32 ? 0 : sizeof(float));
  return elements * bytes * (p.backward ? 2 : 1) * (autotuned ? 2 : 1);
}

kernels::StridedMatrices matrices(const Tensor& tensor) {
  const graph::Shape& strides = tensor.layout().strides;
  const std::size_t rank = tensor.rank();
  // A single row stands for every row, as a bias does.
  const std::int64_t row_stride = tensor.shape()[rank - 2] == 1 ? 0 : strides[rank - 2];
  return {tensor.data(), rank == 3 ? strides[0] : 0, row_stride, strides[rank - 1]};
}

double forward_error(const Problem& p, const Tensors& arguments, const Tensor& b, const Tensor& c) {
  return kernels::gemm_error({p.dtype, p.batch, p.m, p.k, p.n, matrices(arguments[0]), matrices(b),
                              matrices(c),
                              arguments.size() > 1 ? matrices(arguments[1]) : kernels::StridedMatrices()});
}

// `grads` are those of the arguments and then of b.
double backward_error(const Problem& p, const Tensor& a, const Tensor& b, const Tensor& seed,
                      const Tensors& grads) {
  const double of_a = kernels::gemm_error(
      {p.dtype, p.batch, p.m, p.n, p.k, matrices(seed), matrices(b).transposed(), matrices(grads.front())});
  const double of_b = kernels::gemm_error(
      {p.dtype, p.batch, p.k, p.m, p.n, matrices(a).transposed(), matrices(seed), matrices(grads.back())});
  if (grads.size() == 2) return std::max(of_a, of_b);
  if (grads[1].shape()[0] == 1) {
    return std::max(
        {of_a, of_b, kernels::column_sums_error(p.dtype, p.m, p.n, matrices(seed), matrices(grads[1]))});
  }
  // A matrix addend's gradient is the seed: an empty product plus that.
  const double of_addend =
      kernels::gemm_error({p.dtype, p.batch, p.m, 0, p.n, {}, {}, matrices(grads[1]), matrices(seed)});
  return std::max({of_a, of_b, of_addend});
}

void run_product(const Product& product, State& state) {
  const Problem p = problem_of(state, product);
  const bool autotuned = state.text("mode") == "compiled" && autotunes(state);
  state.require_memory(memory_needed(p, autotuned));

  std::uint64_t random_seed = 0;
  const auto matrix = [&](std::int64_t rows, std::int64_t columns) {
    graph::Shape shape{rows, columns};
    if (product.batched) shape.insert(shape.begin(), p.batch);
    return Tensor::normal(shape, ++random_seed, p.dtype);
  };
  const auto operand = [&](std::int64_t rows, std::int64_t columns, const char* transposing_flag) {
    const bool transposed = product.transposable && state.flag(transposing_flag);
    return transposed ? transpose(matrix(columns, rows)) : matrix(rows, columns);
  };
  Tensors arguments{operand(p.m, p.k, "trans_a")};
  if (product.has_addend) arguments.push_back(matrix(state.text("addend") == "row" ? 1 : p.m, p.n));
  const Tensor b = operand(p.k, p.n, "trans_b");
  Tensors leaves = arguments;
  leaves.push_back(b);
  for (Tensor& leaf : leaves) leaf.set_requires_grad(p.backward);

  const graph::Function function =
      in_mode(state, [&](const Tensors& given) { return Tensors{product.apply(given, b)}; });
  const Tensor output = p.backward ? function(arguments).front() : Tensor();
  const Tensor seed = p.backward ? matrix(p.m, p.n) : Tensor();
  Tensors results;
  const auto iteration = [&] {
    results.clear();
    results = p.backward ? gradients(output, leaves, seed) : function(arguments);
  };
  iteration();  // Tracing, tuning and packing are in neither the time nor the peak.
  kernels::reset_peak();

  state.flops((p.backward ? 4.0 : 2.0) * p.batch * p.m * p.k * p.n);
  // The variants use different amounts, and timing picks one, so that count would not be exact.
  if (!autotuned) state.peak_memory(kernels::peak_allocated_bytes);
  state.check(
      [&] {
        return p.backward ? backward_error(p, arguments[0], b, seed, results)
                          : forward_error(p, arguments, b, results.front());
      },
      kernels::gemm_error_bound(p.dtype, p.backward ? std::max(p.m, p.n) : p.k));
  state.measure(iteration);
}

void add_product(const std::string& name, const Product& product) {
  with_common_parameters(
      add_operator(name, cpu_device(), [product](State& state) { run_product(product, state); }));
}

bool add_operator_benchmarks() {
  add_product("mm", {.apply = [](const Tensors& x, const Tensor& b) { return mm(x[0], b); }});
  add_product("matmul", {.apply = [](const Tensors& x, const Tensor& b) { return matmul(x[0], b); },
                         .transposable = true});
  add_product("bmm",
              {.apply = [](const Tensors& x, const Tensor& b) { return bmm(x[0], b); }, .batched = true});
  add_product("addmm", {.apply = [](const Tensors& x, const Tensor& b) { return addmm(x[1], x[0], b); },
                        .has_addend = true});
  return add_toolchain("onednn", kernels::onednn_version);
}

[[maybe_unused]] const bool kAdded = add_operator_benchmarks();

}  // namespace
}  // namespace pawl::benchmarks
