// The fp64 reference is itself checked: against worked values, and against its own derivatives.
#include <cmath>
#include <numeric>

#include "kernels/reference/check.h"
#include "kernels/reference/error.h"
#include "tests/kernels/support.h"

namespace pawl::kernels {
namespace {

reference::Row evaluate(const std::string& kernel_name, reference::Row row) {
  const Kernel& kernel = find_kernel(kernel_name);
  row.out.resize(kernel.signature.one_output_per_row ? 1 : row.x.size());
  row.dweight.resize(row.x.size());
  kernel.reference(row);
  return row;
}

void expect_near(const std::vector<double>& actual, const std::vector<double>& expected, double limit) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], limit) << i;
}

TEST(Reference, GivesWorkedValues) {
  const std::vector<double> logits{1000, 1000 + std::log(3.0)};
  expect_near(evaluate("softmax_forward", {.x = logits}).out, {0.25, 0.75}, 1e-12);
  expect_near(evaluate("cross_entropy_forward", {.x = logits, .target = 0}).out, {std::log(4.0)}, 1e-12);
  // The mean square, then the variance, is 3e-6, so that with epsilon r = 500.
  expect_near(evaluate("rmsnorm_forward", {.x = {1e-3, -2e-3, 2e-3}, .weight = {1, 2, 3}}).out, {0.5, -2, 3},
              1e-12);
  expect_near(evaluate("layernorm_forward", {.x = {0, 0, 0, 4e-3}, .weight = {1, 2, 3, 4}}).out,
              {-0.5, -1, -1.5, 6}, 1e-12);
}

// Central differences of the forward pass, weighted by the incoming gradient.
std::vector<double> numeric_gradient(const std::string& forward, const reference::Row& row,
                                     std::vector<double> reference::Row::*operand) {
  constexpr double kStep = 1e-6;
  const auto objective = [&](std::size_t i, double shift) {
    reference::Row moved = row;
    (moved.*operand)[i] += shift;
    const std::vector<double> out = evaluate(forward, moved).out;
    return out.size() == 1 ? out[0] * row.dloss
                           : std::inner_product(out.begin(), out.end(), row.dy.begin(), 0.0);
  };
  std::vector<double> gradient(row.x.size());
  for (std::size_t i = 0; i < gradient.size(); ++i)
    gradient[i] = (objective(i, kStep) - objective(i, -kStep)) / (2 * kStep);
  return gradient;
}

TEST(Reference, BackwardIsTheDerivativeOfForward) {
  const reference::Row row{.x = {0.3, -1.2, 2.0, 0.7, -0.4},
                           .dy = {1.1, 0.4, -0.8, 2.2, -1.5},
                           .weight = {0.5, -1.3, 0.9, 1.7, 0.2},
                           .target = 3,
                           .dloss = -1.4};
  for (const std::string family : {"cross_entropy", "softmax", "rmsnorm", "layernorm"}) {
    SCOPED_TRACE(family);
    const std::string forward = family + "_forward";
    reference::Row input = row;
    if (family == "softmax") input.x = evaluate(forward, row).out;
    const reference::Row backward = evaluate(family + "_backward", input);
    expect_near(backward.out, numeric_gradient(forward, row, &reference::Row::x), 1e-8);
    if (!find_kernel(forward).signature.weight) continue;
    expect_near(backward.dweight, numeric_gradient(forward, row, &reference::Row::weight), 1e-8);
  }
}

TEST(KernelError, FindsOneWrongElementInAnyOutput) {
  for (const Kernel* kernel : all_kernels()) {
    for (const DType dtype : kDTypes) {
      SCOPED_TRACE(testing::Message() << kernel->name << " " << name(dtype));
      const Problem problem{dtype, 67, 1000};
      Workload data(*kernel, problem);
      const auto measured = [&] { return kernel_error(*kernel, problem, data.operands()); };
      EXPECT_EQ(measured(), HUGE_VAL) << "nothing has been written yet";
      const auto spoil = [&](DType type, Buffer& output, std::size_t index) {
        RowLauncher(*kernel, problem).run(data.operands());
        EXPECT_LE(measured(), error_bound(dtype));
        set_element(type, output, index, -floats_of(type, output)[index]);
        EXPECT_GT(measured(), error_bound(dtype));
      };
      spoil(dtype, data.out, 0);
      spoil(dtype, data.out, data.out.size() / size_of(dtype) - 1);
      if (kernel->signature.dweight) spoil(DType::fp32, data.dweight, 999);
    }
  }
}

}  // namespace
}  // namespace pawl::kernels
