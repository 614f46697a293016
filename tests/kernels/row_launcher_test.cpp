#include <chrono>
#include <thread>

#include "kernels/cpu/cache.h"
#include "kernels/cpu/task.h"
#include "kernels/reference/check.h"
#include "kernels/reference/error.h"
#include "tests/kernels/support.h"

namespace pawl::kernels {
namespace {

std::vector<float> outputs(RowLauncher& launcher, Workload& data, DType dtype) {
  data.clear_outputs();
  launcher.run(data.operands());
  std::vector<float> all = floats_of(dtype, data.out);
  for (const float value : floats_of(DType::fp32, data.dweight)) all.push_back(value);
  return all;
}

TEST(RowLauncher, EveryVariantAndThreadCountGivesTheSameResults) {
  for (const Kernel* kernel : all_kernels()) {
    for (const DType dtype : kDTypes) {
      SCOPED_TRACE(testing::Message() << kernel->name << " " << name(dtype));
      const Problem problem{dtype, 131, 203};
      Workload data(*kernel, problem);
      RowLauncher serial(*kernel, problem);
      serial.use({});
      const std::vector<float> expected = outputs(serial, data, dtype);
      for (const int threads : {2, 3}) {
        const ScopedThreads scoped(threads);
        RowLauncher launcher(*kernel, problem);
        for (const Variant& variant : launcher.variants()) {
          launcher.use(variant);
          EXPECT_TRUE(outputs(launcher, data, dtype) == expected);
        }
      }
    }
  }
}

TEST(RowLauncher, CopesWithFewerThreadsThanItAskedFor) {
  const ScopedThreads scoped(3);
  const Kernel& kernel = find_kernel("layernorm_backward");
  const Problem problem{DType::fp32, 200, 50};
  Workload data(kernel, problem);
  RowLauncher launcher(kernel, problem);
  launcher.use({.threaded = true});
  const std::vector<float> expected = outputs(launcher, data, problem.dtype);
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);
  EXPECT_TRUE(outputs(launcher, data, problem.dtype) == expected);
  omp_set_max_active_levels(levels);
}

TEST(RowLauncher, ChoosesByTheSizeOfTheProblem) {
  const ScopedThreads scoped(2);
  const Kernel& kernel = find_kernel("rmsnorm_forward");
  const Problem large{DType::bf16, last_level_cache_bytes() / 1024, 1024};
  EXPECT_EQ(RowLauncher(kernel, {DType::bf16, 4, 64}).variant(), Variant{});
  EXPECT_EQ(RowLauncher(kernel, large).variant(),
            (Variant{.threaded = true, .streaming = true, .prefetch = true}));
  EXPECT_EQ(RowLauncher(kernel, large, Backend::naive).variant(), Variant{});
}

TEST(RowLauncher, AllocatesWhatItAnnouncesAndNoMoreWhenItRuns) {
  const Problem problem{DType::bf16, 70, 100};
  for (const Kernel* kernel : all_kernels()) {
    for (const Backend backend : {Backend::simd, Backend::naive}) {
      const std::uint64_t before = allocated_bytes();
      Workload data(*kernel, problem);
      reset_peak();
      RowLauncher launcher(*kernel, problem, backend);
      launcher.autotune(data.operands());
      EXPECT_LE(kernel_error(*kernel, problem, data.operands()), error_bound(problem.dtype));
      EXPECT_EQ(peak_allocated_bytes() - before,
                operand_bytes(*kernel, problem) + RowLauncher::workspace_bytes(*kernel, problem, backend));
    }
  }
}

TEST(RowLauncher, AutotuningKeepsTheVariantThatIsFastest) {
  Kernel kernel = find_kernel("softmax_forward");
  kernel.simd = [](const Task& task) {
    if (!task.streaming || task.prefetch) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  };
  const Problem problem{DType::fp32, 1, 8};
  Workload data(kernel, problem);
  RowLauncher launcher(kernel, problem);
  EXPECT_EQ(launcher.autotune(data.operands()).size(), launcher.variants().size());
  EXPECT_EQ(launcher.variant(), Variant{.streaming = true});
}

TEST(RowLauncher, RejectsBadInput) {
  const Kernel& kernel = find_kernel("rmsnorm_backward");
  EXPECT_THROW(find_kernel("softmax"), std::invalid_argument);
  EXPECT_THROW(parse_backend("fast"), std::invalid_argument);
  EXPECT_THROW(RowLauncher(kernel, {DType::fp32, 4, 0}), std::invalid_argument);
  EXPECT_THROW(Workload(kernel, {DType::fp32, 1ULL << 32, 1ULL << 32}), std::bad_alloc);

  const Problem problem{DType::fp32, 4, 4};
  Workload data(kernel, problem);
  Operands operands = data.operands();
  operands.dy = nullptr;
  try {
    RowLauncher(kernel, problem).run(operands);
    ADD_FAILURE() << "ran without dy";
  } catch (const std::invalid_argument& failure) {
    EXPECT_STREQ(failure.what(), "rmsnorm_backward: the operand 'dy' is missing");
  }
}

TEST(Kernels, CountTheBytesOfEachOperandOnce) {
  constexpr double kM = 7;
  constexpr double kN = 100;
  const std::pair<const char*, double> expected[] = {
      {"cross_entropy_forward", 2 * kM * kN + 8 * kM + 2 * kM},
      {"cross_entropy_backward", 4 * kM * kN + 8 * kM + 4 * kM},
      {"softmax_forward", 4 * kM * kN},
      {"softmax_backward", 6 * kM * kN},
      {"rmsnorm_forward", 4 * kM * kN + 4 * kN},
      {"rmsnorm_backward", 6 * kM * kN + 8 * kN},
      {"layernorm_forward", 4 * kM * kN + 4 * kN},
      {"layernorm_backward", 6 * kM * kN + 8 * kN},
  };
  for (const auto& [kernel, bytes] : expected) {
    EXPECT_EQ(operand_bytes(find_kernel(kernel), {DType::bf16, 7, 100}), bytes) << kernel;
  }
}

}  // namespace
}  // namespace pawl::kernels
