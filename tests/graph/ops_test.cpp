// Each op's values, gradients and errors, in every mode.
#include <cmath>
#include <numeric>

#include "tests/graph/support.h"

namespace pawl::graph {
namespace {

Tensor counting(const Shape& shape) {
  std::vector<float> values(element_count(shape));
  std::iota(values.begin(), values.end(), 1.0F);
  return Tensor::from_values(shape, values);
}

void expect_result(const Formula& formula, X inputs, const Shape& shape, const std::vector<float>& values) {
  in_every_mode(function_of(formula),
                [&](const Function& run) { expect_values(run(inputs)[0], shape, values); });
}

TEST(Ops, Products) {
  const Tensor a = counting({2, 3});
  const Tensor b = counting({3, 2});
  const Tensor v = counting({3});
  expect_result([&](X x) { return mm(x[0], b); }, {a}, {2, 2}, {22, 28, 49, 64});
  expect_result([&](X x) { return mm(x[0], transpose(a)); }, {a}, {2, 2}, {14, 32, 32, 77});
  expect_result([&](X x) { return matmul(x[0], v); }, {a}, {2}, {14, 32});
  expect_result([&](X x) { return matmul(x[0], b); }, {v}, {2}, {22, 28});
  expect_result([&](X x) { return matmul(x[0], v); }, {v}, {}, {14});
  expect_result([&](X x) { return mm(x[0], expand(v, {3, 3})); }, {a}, {2, 3}, {6, 12, 18, 15, 30, 45});
  const Formula batched = [](X x) { return bmm(x[0], x[1]); };
  expect_result(batched, {counting({2, 1, 2}), counting({2, 2, 1})}, {2, 1, 1}, {5, 25});
  const Formula crossed = [](X x) { return matmul(x[0], x[1]); };
  expect_result(crossed, {counting({2, 1, 1, 2}), counting({3, 2, 1})}, {2, 3, 1, 1},
                {5, 11, 17, 11, 25, 39});

  const Formula added = [&](X x) { return addmm(x[0], a, b); };
  expect_result(added, {counting({})}, {2, 2}, {23, 29, 50, 65});
  expect_result(added, {counting({2})}, {2, 2}, {23, 30, 50, 66});
  expect_result(added, {counting({2, 1})}, {2, 2}, {23, 29, 51, 66});
  expect_result(added, {counting({2, 2})}, {2, 2}, {23, 30, 52, 68});
  expect_result(added, {transpose(counting({2, 2}))}, {2, 2}, {23, 31, 51, 68});
}

TEST(Ops, ArithmeticBroadcasts) {
  const Tensors inputs{counting({2, 1}), Tensor::from_values({2}, {4, 8})};
  expect_result([](X x) { return x[0] + x[1]; }, inputs, {2, 2}, {5, 9, 6, 10});
  expect_result([](X x) { return x[0] - x[1]; }, inputs, {2, 2}, {-3, -7, -2, -6});
  expect_result([](X x) { return x[0] * x[1]; }, inputs, {2, 2}, {4, 8, 8, 16});
  expect_result([](X x) { return x[1] / x[0]; }, inputs, {2, 2}, {4, 8, 2, 4});
  expect_result([](X x) { return -((x[1] + 2) * 3 - 4) / 2; }, inputs, {2}, {-7, -13});
  expect_result([](X x) { return 1 + 2 * (3 - 16 / x[1]); }, inputs, {2}, {-1, 3});
}

TEST(Ops, ActivationsMatchFp64AndPassNanOn) {
  const std::vector<float> inputs{-100, -2, -0.5, 0, 0.5, 3, 100, NAN};
  const std::pair<Tensor (*)(const Tensor&), double (*)(double)> activations[] = {
      {relu, [](double v) { return (v + std::abs(v)) / 2; }},
      {leaky_relu, [](double v) { return 0.505 * v + 0.495 * std::abs(v); }},
      {relu6, [](double v) { return (std::abs(v) - std::abs(v - 6)) / 2 + 3; }},
      {hardswish, [](double v) { return v * (std::abs(v + 3) - std::abs(v - 3) + 6) / 12; }},
      {sigmoid, [](double v) { return (1 + std::tanh(v / 2)) / 2; }},
      {tanh, [](double v) { return std::sinh(v) / std::cosh(v); }},
      {gelu, [](double v) { return v * (1 + std::erf(v / std::sqrt(2))) / 2; }},
      {silu, [](double v) { return v * (1 + std::tanh(v / 2)) / 2; }},
      {exp, [](double v) { return std::exp(v); }},
      {log, [](double v) { return std::log(v); }},
      {sqrt, [](double v) { return std::sqrt(v); }}};
  for (const auto& [op, reference] : activations) {
    for (const DType dtype : kernels::kDTypes) {
      for (const float input : inputs) {
        const double expected = reference(input);
        const Tensor result = op(Tensor::full({}, input, dtype));
        EXPECT_LE(kernels::error(dtype, result.data(), {&expected, 1}, 1e-3), kernels::error_bound(dtype))
            << input << " gave " << result.item();
      }
    }
  }
}

TEST(Ops, ViewsAndReductions) {
  const Tensors inputs{counting({2, 3})};
  expect_result([](X x) { return transpose(x[0]); }, inputs, {3, 2}, {1, 4, 2, 5, 3, 6});
  expect_result([](X x) { return squeeze(unsqueeze(transpose(x[0]), 1), 1); }, inputs, {3, 2},
                {1, 4, 2, 5, 3, 6});
  expect_result([](X x) { return sum(x[0]); }, inputs, {}, {21});
  expect_result([](X x) { return mean(x[0]); }, inputs, {}, {3.5});
  expect_result([](X x) { return sum(x[0], 0); }, inputs, {3}, {5, 7, 9});
  expect_result([](X x) { return mean(x[0], -1, ReducedDimension::kept); }, inputs, {2, 1}, {2, 5});
  expect_result([](X x) { return sum(transpose(x[0]), 0); }, inputs, {2}, {6, 15});
  expect_result([](X x) { return sum_to(x[0], {2, 1}); }, {counting({2, 2, 2})}, {2, 1}, {14, 22});
}

TEST(Ops, ReshapesAndSlicesOfAnyLayout) {
  for (const Tensor& x : {counting({2, 3}), transpose(Tensor::from_values({3, 2}, {1, 4, 2, 5, 3, 6}))}) {
    expect_result([](X v) { return reshape(v[0], {3, 2}); }, {x}, {3, 2}, {1, 2, 3, 4, 5, 6});
    expect_result([&](X) { return reshape(x, {6}); }, {}, {6}, {1, 2, 3, 4, 5, 6});
    expect_result([](X v) { return reshape(transpose(v[0] + 1), {6}); }, {x}, {6}, {2, 5, 3, 6, 4, 7});
    expect_result([](X v) { return slice(v[0], -1, 1, 3); }, {x}, {2, 2}, {2, 3, 5, 6});
    expect_result([](X v) { return select(v[0], 0, 1); }, {x}, {3}, {4, 5, 6});
  }
}

TEST(Ops, AReshapeOfARowMajorValueCopiesNothing) {
  in_every_mode(function_of([](X x) {
                  return reshape(reshape(x[0] + 1, {3, 4}), {2, 6});
                }),
                [](const Function& run) { EXPECT_EQ(count([&] { run({counting({12})}); }).kernels_run, 1); });
}

TEST(Ops, AReshapeKeepsADynamicBatch) {
  const Function run = compile(function_of([](X x) {
                                 return reshape(transpose(x[0] + 0), {x[0].shape()[0], 4});
                               }),
                               {.dynamic_batch = {0}});
  expect_values(run({counting({1, 2, 2})})[0], {1, 4}, {1, 3, 2, 4});
  expect_values(run({counting({2, 2, 2})})[0], {2, 4}, {1, 3, 2, 4, 5, 7, 6, 8});
}

TEST(Ops, VectorisedActivationsAreAccurateOverTheirWholeRange) {
  std::vector<float> inputs;
  for (int i = -3000; i <= 3000; ++i) inputs.push_back(static_cast<float>(i) / 150);
  struct Activation {
    Tensor (*op)(const Tensor&);
    double (*reference)(double);
  };
  for (const Activation& tested :
       {Activation{sigmoid, [](double v) { return 1 / (1 + std::exp(-v)); }},
        Activation{silu, [](double v) { return v / (1 + std::exp(-v)); }},
        Activation{gelu, [](double v) { return v * std::erfc(-v / std::sqrt(2)) / 2; }}}) {
    const Tensor x = Tensor::from_values({std::ssize(inputs)}, inputs).set_requires_grad();
    const std::vector<float> y = tested.op(x).values();
    const std::vector<float> slopes = gradients(sum(tested.op(x)), {x})[0].values();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double v = inputs[i];
      ASSERT_NEAR(y[i], tested.reference(v), 1e-6 * std::abs(tested.reference(v)) + 1e-9) << v;
      ASSERT_NEAR(slopes[i], (tested.reference(v + 1e-5) - tested.reference(v - 1e-5)) / 2e-5, 2e-6) << v;
    }
  }
}

TEST(Ops, LargeTensorsAreSplitAmongThreadsAndTiles) {
  constexpr int kRows = 67;
  constexpr int kColumns = 1031;
  const Tensor x = counting({kRows, kColumns});
  const std::vector<float> shifted = (transpose(x) + counting({kRows})).values();
  const std::vector<float> column_sums = sum(x, 0).values();
  const std::vector<float> row_means = mean(x, 1).values();
  for (int row = 0; row < kRows; ++row) {
    ASSERT_EQ(row_means[row], row * kColumns + 516);
    for (int column = 0; column < kColumns; ++column) {
      ASSERT_EQ(shifted[column * kRows + row], row * kColumns + column + row + 2);
      ASSERT_EQ(column_sums[column], kRows * (33 * kColumns + column + 1));
    }
  }
}

TEST(Ops, AMeanDoesNotOverflowWhereItsSumWould) {
  EXPECT_EQ(mean(Tensor::full({1000}, 1000, DType::fp16)).item(), 1000);
}

TEST(Ops, BadOperandsAreExplained) {
  const Tensor a = counting({2, 3});
  const Tensor cube = counting({2, 3, 3});
  const std::pair<Formula, const char*> mistakes[] = {
      {[&](X) { return mm(a, a); }, "mm: cannot multiply [2, 3] by [2, 3]; the first must have as many"},
      {[&](X) { return mm(a, cube); }, "both must be matrices"},
      {[&](X) {
         return bmm(cube, counting({1, 3, 3}));
       },
       "the same batch size"},
      {[&](X) {
         return matmul(cube, counting({4, 3, 3}));
       },
       "batch dimensions: [2] and [4] do not broadcast"},
      {[&](X) { return matmul(a, counting({})); }, "use * for a scalar"},
      {[&](X) { return matmul(a, counting({2})); }, "[2, 3] by [2]"},
      {[&](X) { return addmm(a, a, transpose(a)); }, "the addend [2, 3] does not broadcast to the product"},
      {[&](X) { return a + transpose(a); }, "add: [2, 3] and [3, 2] do not broadcast"},
      {[&](X) { return a * Tensor::full({}, 1, DType::bf16); }, "mul: the operands are fp32 and bf16"},
      {[&](X) { return transpose(a, 0, 2); }, "transpose: there is no dimension 2 among 2"},
      {[&](X) { return sum(a, -3); }, "sum: there is no dimension -3"},
      {[&](X) { return squeeze(a, 0); }, "is not of size 1"},
      {[&](X) {
         return expand(a, {2, 4});
       },
       "does not broadcast to [2, 4]"},
      {[&](X) {
         return expand(a, {-1, 2, 3});
       },
       "expand: every size must be positive"},
      {[&](X) { return sum_to(a, {2}); }, "[2] does not broadcast to [2, 3]"},
      {[&](X) {
         return reshape(a, {4, 2});
       },
       "reshape: [2, 3] and [4, 2] must have the same number"},
      {[&](X) {
         return reshape(a, {-2, -3});
       },
       "reshape: every size must be positive"},
      {[&](X) { return slice(a, 1, 2, 4); }, "slice: dimension 1 of [2, 3] has no indices from 2 up to 4"},
      {[&](X) { return select(a, 0, -1); }, "has no indices"},
      {[&](X) { return softmax(sum(a)); }, "softmax: a scalar has no last dimension"},
      {[&](X) { return rms_norm(a, -1); }, "rms_norm: epsilon must not be negative"},
      {[&](X) { return linear(a, transpose(a)); }, "linear: the input is [2, 3], so the weight must be"},
      {[&](X) { return a + a.grad(); }, "undefined"},
      {[&](X) {
         return Tensor::full({2, 0}, 1);
       },
       "every size must be positive"},
      {[&](X) {
         return Tensor::full({1LL << 40, 1LL << 40}, 1);
       },
       "too many elements"},
      {[&](X) { return Tensor::full(Shape(9, 1), 1); }, "more than 8 dimensions"},
      {[&](X) { return Tensor::from_values({2}, {1}); }, "[2] takes 2 values, not 1"}};
  for (const auto& mistake : mistakes) {
    in_every_mode(function_of(mistake.first),
                  [&](const Function& run) { expect_error([&] { run({}); }, mistake.second); });
  }
}

struct GradientCase {
  const char* name;
  std::vector<Shape> shapes;
  Formula formula;
};

std::vector<GradientCase> gradient_cases() {
  const std::vector<Shape> one{{2, 3}};
  const std::vector<Shape> crossed{{2, 1, 3}, {4, 1}};
  const Formula product = [](X x) { return matmul(x[0], x[1]); };
  const Formula added = [](X x) { return addmm(x[0], x[1], x[2]); };
  const Formula softmax_of_ops = [](X x) { return exp(x[0]) / sum(exp(x[0]), 1, ReducedDimension::kept); };
  return {{"mm", {{2, 3}, {3, 4}}, [](X x) { return mm(x[0], x[1]); }},
          {"mm_transposed", {{3, 2}, {4, 3}}, [](X x) { return mm(transpose(x[0]), transpose(x[1])); }},
          {"mm_square", {{3, 3}}, [](X x) { return mm(x[0], x[0]); }},
          {"bmm", {{2, 2, 3}, {2, 3, 4}}, [](X x) { return bmm(x[0], x[1]); }},
          {"matmul_broadcast", {{2, 1, 2, 3}, {3, 3, 2}}, product},
          {"matmul_shared_weight", {{2, 2, 3}, {3, 4}}, product},
          {"matmul_vector_left", {{3}, {2, 3, 4}}, product},
          {"matmul_vector_right", {{2, 3}, {3}}, product},
          {"matmul_dot", {{3}, {3}}, product},
          {"addmm_matrix", {{2, 4}, {2, 3}, {3, 4}}, added},
          {"addmm_row", {{4}, {2, 3}, {3, 4}}, added},
          {"addmm_column", {{2, 1}, {2, 3}, {3, 4}}, added},
          {"transpose", {{2, 3, 4}}, [](X x) { return transpose(x[0], 0, 2); }},
          {"expand",
           {{3, 1}},
           [](X x) {
             return expand(x[0], {2, 3, 4});
           }},
          {"squeeze", {{3, 1}}, [](X x) { return unsqueeze(squeeze(x[0], 1), 0); }},
          {"clone", one, [](X x) { return clone(x[0]); }},
          {"identity", one, [](X x) { return x[0]; }},
          {"add", crossed, [](X x) { return x[0] + x[1]; }},
          {"sub", crossed, [](X x) { return x[0] - x[1]; }},
          {"mul", crossed, [](X x) { return x[0] * x[1]; }},
          {"div", crossed, [](X x) { return x[0] / x[1]; }},
          {"scalar_right", one, [](X x) { return -((x[0] + 2) * 3 - 4) / 5; }},
          {"scalar_left", one, [](X x) { return 1 + 2 * (3 - 4 / x[0]); }},
          {"relu", one, [](X x) { return relu(x[0]); }},
          {"leaky_relu", one, [](X x) { return leaky_relu(x[0]); }},
          {"relu6", one, [](X x) { return relu6(x[0]) + relu6(x[0] + 6); }},
          {"hardswish", one, [](X x) { return hardswish(x[0] + 3) + hardswish(x[0] - 3); }},
          {"sigmoid", one, [](X x) { return sigmoid(x[0]); }},
          {"tanh", one, [](X x) { return tanh(x[0]); }},
          {"gelu", one, [](X x) { return gelu(x[0]); }},
          {"silu", one, [](X x) { return silu(x[0]); }},
          {"exp", one, [](X x) { return exp(x[0]); }},
          {"log", one, [](X x) { return log(x[0] + 2); }},
          {"sqrt", one, [](X x) { return sqrt(x[0] + 2); }},
          {"sum", one, [](X x) { return sum(x[0]); }},
          {"mean", one, [](X x) { return mean(x[0]); }},
          {"sum_dimension", {{2, 3, 2}}, [](X x) { return sum(x[0], 1); }},
          {"mean_dimension", one, [](X x) { return mean(x[0], 0, ReducedDimension::kept); }},
          {"sum_to",
           {{2, 3, 2}},
           [](X x) {
             return sum_to(x[0], {3, 1});
           }},
          {"sum_of_product", {{2, 3}, {3, 4}}, [](X x) { return sum(mm(x[0], x[1])); }},
          {"linear", {{2, 2, 3}, {4, 3}}, [](X x) { return linear(x[0], x[1]); }},
          {"reshape",
           {{2, 3, 2}},
           [](X x) {
             return transpose(reshape(transpose(x[0], 0, 1), {4, 3}));
           }},
          {"slice", {{2, 4, 3}}, [](X x) { return transpose(slice(transpose(x[0]), 2, 1, 3)); }},
          {"select", {{2, 3, 2}}, [](X x) { return select(x[0], 1, 0) * select(x[0], 1, 2); }},
          {"softmax", {{3, 5}}, [](X x) { return transpose(softmax(transpose(x[0]))); }},
          {"layer_norm", {{2, 5}}, [](X x) { return layer_norm(x[0], 0.5); }},
          {"rms_norm", {{2, 5}}, [](X x) { return rms_norm(x[0], 0.5); }},
          {"composed_softmax", one, softmax_of_ops}};
}

// Between 0.5 and 1.5 in size, away from poles and from relu's kink, with both signs.
Tensor smooth_leaf(const Shape& shape, std::uint64_t seed) {
  std::vector<float> values = Tensor::normal(shape, seed).values();
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = (1 + std::tanh(values[i]) / 2) * (i % 3 ? 1 : -1);
  return Tensor::from_values(shape, values).set_requires_grad();
}

void check_against_finite_differences(const Function& run, const std::vector<Shape>& shapes) {
  // In fp32, this step keeps both the rounding error and the error of the formula near 1e-4.
  constexpr float kStep = 1.0F / 256;
  Tensors inputs;
  for (const Shape& shape : shapes) inputs.push_back(smooth_leaf(shape, inputs.size()));
  const Tensor output = run(inputs)[0];
  const Tensor seed = Tensor::normal(output.shape(), 99);
  const std::vector<float> weights = seed.values();
  backward(output, seed);

  for (Tensor& input : inputs) {
    ASSERT_EQ(input.grad().shape(), input.shape());
    const std::vector<float> gradient = input.grad().values();
    const std::vector<float> original = input.values();
    for (std::size_t i = 0; i < original.size(); ++i) {
      const auto loss_at = [&](float step) {
        std::vector<float> moved = original;
        moved[i] += step;
        input.assign(moved);
        return std::inner_product(weights.begin(), weights.end(), run(inputs)[0].values().begin(), 0.0,
                                  std::plus<>(), std::multiplies<double>());
      };
      const double slope = (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
      EXPECT_NEAR(gradient[i], slope, 1e-3 * (1 + std::abs(slope))) << "element " << i;
    }
    input.assign(original);
  }
}

TEST(Ops, GradientsAgreeWithFiniteDifferences) {
  for (const GradientCase& test : gradient_cases()) {
    SCOPED_TRACE(test.name);
    in_every_mode(function_of(test.formula),
                  [&](const Function& run) { check_against_finite_differences(run, test.shapes); });
  }
}

}  // namespace
}  // namespace pawl::graph
