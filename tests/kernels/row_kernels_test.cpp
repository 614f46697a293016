// Accuracy and edge cases of the row-wise kernels, on every target, dtype and back end.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/random.h"
#include "kernels/reference/check.h"
#include "kernels/reference/error.h"
#include "tests/kernels/support.h"

namespace pawl::kernels {
namespace {

// Random operands that a test may edit before it runs the kernel.
struct Case {
  Case(std::string_view kernel_name, const Problem& shape, Backend chosen)
      : kernel(find_kernel(kernel_name)), problem(shape), backend(chosen), data(kernel, shape) {}

  void set_x(std::size_t row, std::size_t column, float value) {
    set_element(problem.dtype, data.x, row * problem.columns + column, value);
  }
  void fill_row(std::size_t row, float value) {
    for (std::size_t column = 0; column < problem.columns; ++column) set_x(row, column, value);
  }
  void redraw_x(float mean, float deviation) {
    fill_normal(problem.dtype, data.x.data(), problem.rows * problem.columns, 7, mean, deviation);
  }
  std::int64_t& target(std::size_t row) { return data.targets.as<std::int64_t>()[row]; }

  // Runs with plain and with streaming stores, which split a row differently, and checks both.
  void run() {
    SCOPED_TRACE(testing::Message() << kernel.name << " " << problem.rows << "x" << problem.columns);
    RowLauncher launcher(kernel, problem, backend);
    for (const bool streaming : {false, true}) {
      data.clear_outputs();
      launcher.use({.streaming = streaming, .prefetch = streaming});
      launcher.run(data.operands());
      EXPECT_LE(kernel_error(kernel, problem, data.operands()), error_bound(problem.dtype));
    }
    // The weight gradient is fp32 whatever the dtype, so the bound above is too loose for it.
    if (kernel.signature.dweight && problem.dtype != DType::fp32) expect_fp32_weight_gradient();
  }

  void expect_fp32_weight_gradient() {
    const Problem wide{DType::fp32, problem.rows, problem.columns};
    Workload copy(kernel, wide);
    to_float(problem.dtype, data.x.data(), copy.x.as<float>(), problem.rows * problem.columns);
    to_float(problem.dtype, data.dy.data(), copy.dy.as<float>(), problem.rows * problem.columns);
    RowLauncher(kernel, wide, backend).run(copy.operands());
    copy.dweight = Buffer(data.dweight.size());
    std::memcpy(copy.dweight.data(), data.dweight.data(), data.dweight.size());
    EXPECT_LE(kernel_error(kernel, wide, copy.operands()), error_bound(DType::fp32));
  }

  [[nodiscard]] std::vector<float> out(std::size_t row) const {
    const std::size_t columns = output_columns(kernel.signature, problem);
    const std::vector<float> all = floats_of(problem.dtype, data.out);
    return {&all[row * columns], &all[row * columns] + columns};
  }
  [[nodiscard]] std::size_t nans(std::size_t row) const {
    return std::ranges::count_if(out(row), [](float value) { return std::isnan(value); });
  }
  [[nodiscard]] std::size_t zeros(std::size_t row) const { return std::ranges::count(out(row), 0.0F); }

  const Kernel& kernel;
  Problem problem;
  Backend backend;
  Workload data;
};

// Long enough for unrolled steps, single vectors and a partial one on every target.
constexpr std::size_t kColumns = 115;

// Calls check(case) for each kernel of `names`, or for all of them, in every implementation.
template <typename Check>
void for_cases(std::vector<std::string_view> names, std::size_t rows, std::size_t columns, Check check) {
  if (names.empty()) {
    for (const Kernel* kernel : all_kernels()) names.push_back(kernel->name);
  }
  on_every_implementation([&](DType dtype, Backend backend) {
    for (const std::string_view kernel : names) {
      SCOPED_TRACE(kernel);
      Case one(kernel, {dtype, rows, columns}, backend);
      check(one);
    }
  });
}

void just_run(Case& one) { one.run(); }

TEST(RowKernels, MatchTheReferenceAtRaggedSizes) {
  for (std::size_t columns = 1; columns <= 70; ++columns) for_cases({}, 5, columns, just_run);
  for (const std::size_t columns : {127, 128, 129, 511, 513, 1031}) for_cases({}, 35, columns, just_run);
}

TEST(RowKernels, StayAccurateOverLongSums) {
  const ScopedThreads one_thread(1);
  for_cases({}, 1, 262144, just_run);
  for_cases({"rmsnorm_backward", "layernorm_backward"}, 20000, 16, just_run);
}

TEST(RowKernels, NoRowsGiveAZeroWeightGradient) {
  for_cases({}, 0, kColumns, [](Case& one) {
    one.run();
    for (const float value : floats_of(DType::fp32, one.data.dweight)) EXPECT_EQ(value, 0);
  });
}

// A copy of a buffer that touches an unreadable page at one end.
class Fenced {
 public:
  Fenced(const Buffer& original, bool at_end)
      : page_(getpagesize()),
        inner_((original.size() / page_ + 1) * page_),
        start_(static_cast<std::byte*>(
            mmap(nullptr, inner_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        data_(start_ + page_ + (at_end ? inner_ - original.size() : 0)) {
    EXPECT_EQ(mprotect(start_ + page_, inner_, PROT_READ | PROT_WRITE), 0);
    std::copy_n(original.data(), original.size(), data_);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(start_, inner_ + 2 * page_); }

  [[nodiscard]] void* data() const { return data_; }

 private:
  std::size_t page_;
  std::size_t inner_;
  std::byte* start_;
  std::byte* data_;
};

TEST(RowKernels, TouchNothingOutsideUnalignedOperands) {
  for (const std::size_t columns : {1, 17, 115}) {
    for_cases({}, 3, columns, [](Case& one) {
      for (const bool at_end : {false, true}) {
        const Fenced x(one.data.x, at_end), dy(one.data.dy, at_end), weight(one.data.weight, at_end);
        const Fenced out(one.data.out, at_end), dweight(one.data.dweight, at_end);
        Operands operands = one.data.operands();
        operands.x = x.data();
        operands.out = out.data();
        if (one.kernel.signature.dy) operands.dy = dy.data();
        operands.weight = static_cast<float*>(weight.data());
        operands.dweight = static_cast<float*>(dweight.data());
        RowLauncher launcher(one.kernel, one.problem, one.backend);
        for (const bool streaming : {true, false}) {
          launcher.use({.streaming = streaming, .prefetch = true});
          launcher.run(operands);
          EXPECT_LE(kernel_error(one.kernel, one.problem, operands), error_bound(one.problem.dtype));
        }
      }
    });
  }
}

TEST(RowKernels, MatchTheReferenceWithASpecialValueInAnyColumn) {
  for (const float special : {NAN, HUGE_VALF, -HUGE_VALF}) {
    SCOPED_TRACE(special);
    for_cases({}, kColumns + 1, kColumns, [&](Case& one) {
      for (std::size_t row = 0; row < kColumns; ++row) one.set_x(row, row, special);
      one.run();
      EXPECT_EQ(one.nans(kColumns), 0U) << "the clean row is not affected";
    });
  }
}

// Rounding it as a number would carry into the sign, and leave a zero.
TEST(RowKernels, KeepANanWhoseBitsAreAllSet) {
  for (const std::uint32_t bits : {0x7FFFFFFFU, 0xFFFFFFFFU}) {
    for_cases({"rmsnorm_forward", "layernorm_forward", "cross_entropy_backward"}, 2, kColumns,
              [&](Case& one) {
                const bool weighted = one.kernel.signature.weight;
                (weighted ? one.data.weight : one.data.dloss).as<float>()[1] = std::bit_cast<float>(bits);
                one.run();
                EXPECT_EQ(one.nans(1), weighted ? 1 : kColumns);
              });
  }
}

TEST(Softmax, FindsTheLargestLogitInAnyColumnAndOfEitherSign) {
  const std::pair<float, float> others_and_largest[] = {{-900, -300}, {-900, 300}, {300, 900}, {-900, -0.0F}};
  for_cases({"softmax_forward"}, kColumns, kColumns, [&](Case& one) {
    for (const auto& [others, largest] : others_and_largest) {
      one.redraw_x(others, 20);
      for (std::size_t row = 0; row < kColumns; ++row) one.set_x(row, row, largest);
      one.run();
      for (std::size_t row = 0; row < kColumns; ++row) EXPECT_EQ(one.out(row)[row], 1);
    }
  });
}

TEST(Softmax, NanInfinityOrAFullMaskMakesTheWholeRowNan) {
  for_cases({"softmax_forward", "cross_entropy_forward", "cross_entropy_backward"}, 3, kColumns,
            [](Case& one) {
              one.set_x(0, 5, NAN);
              one.set_x(1, kColumns - 1, HUGE_VALF);
              one.fill_row(2, -HUGE_VALF);
              one.run();
              for (const std::size_t row : {0, 1, 2}) EXPECT_EQ(one.nans(row), one.out(row).size());
            });
}

TEST(Softmax, MaskedColumnsAreExactlyZero) {
  for_cases({"softmax_forward"}, kColumns, kColumns, [](Case& one) {
    for (std::size_t row = 0; row < kColumns; ++row) {
      for (std::size_t column = row + 1; column < kColumns; ++column) one.set_x(row, column, -HUGE_VALF);
    }
    one.run();
    EXPECT_EQ(one.out(0)[0], 1);
    for (std::size_t row = 0; row < kColumns; ++row) EXPECT_EQ(one.zeros(row), kColumns - 1 - row);
  });
}

TEST(Softmax, HandlesLogitsThatAreWideOrFarFromZero) {
  const std::pair<float, float> distributions[] = {{0, 5}, {0, 100}, {-30000, 20}, {30000, 20}};
  for_cases({"softmax_forward", "cross_entropy_forward", "cross_entropy_backward"}, 20, kColumns,
            [&](Case& one) {
              for (const auto& [mean, deviation] : distributions) {
                one.redraw_x(mean, deviation);
                one.run();
              }
            });
}

TEST(Softmax, HandlesLogitsAsLargeAsAFiniteMask) {
  for_cases({"softmax_forward", "cross_entropy_backward"}, 20, kColumns, [](Case& one) {
    if (one.problem.dtype == DType::fp16) return;
    for (const float mean : {65000.0F, -7e4F, 1e7F, -1e9F, 1e30F}) {
      one.redraw_x(mean, std::abs(mean) / 100);
      one.run();
    }
  });
}

TEST(CrossEntropy, AConfidentRowKeepsItsSmallGradient) {
  for_cases({"cross_entropy_forward", "cross_entropy_backward"}, 20, 1000, [](Case& one) {
    for (std::size_t row = 0; row < 20; ++row) one.set_x(row, one.target(row), 5.0F + row);
    one.run();
  });
}

TEST(CrossEntropy, FollowsPyTorchForIgnoredAndMaskedTargets) {
  for_cases({"cross_entropy_forward", "cross_entropy_backward"}, 4, kColumns, [](Case& one) {
    const bool backward = one.kernel.signature.dloss;
    one.target(0) = one.target(1) = kIgnoreIndex;
    one.set_x(1, 3, NAN);
    one.set_x(2, one.target(2), -HUGE_VALF);
    if (backward) {
      const float dloss[] = {NAN, 1, 2, HUGE_VALF};
      std::ranges::copy(dloss, one.data.dloss.as<float>());
    }
    one.run();
    EXPECT_EQ(one.zeros(0), one.out(0).size());
    if (backward) {
      EXPECT_EQ(one.nans(1), kColumns) << "ignoring a row does not hide its NaN from the gradient";
      EXPECT_EQ(one.out(2)[one.target(2)], -2);
      EXPECT_EQ(one.nans(3), 1U);
    } else {
      EXPECT_EQ(one.out(1)[0], 0);
      EXPECT_EQ(one.out(2)[0], HUGE_VALF);
    }
  });
}

TEST(CrossEntropy, RejectsATargetOutOfRangeBeforeWriting) {
  for_cases({"cross_entropy_forward", "cross_entropy_backward"}, 2, 10, [](Case& one) {
    for (const std::int64_t target : {std::int64_t{-1}, std::int64_t{10}, INT64_MIN, std::int64_t{1} << 32}) {
      one.target(1) = target;
      EXPECT_THROW(one.run(), std::out_of_range);
      EXPECT_EQ(one.nans(0), one.out(0).size());
    }
  });
}

TEST(Norms, InfinitySpreadsAsInPyTorch) {
  for_cases({"rmsnorm_forward", "rmsnorm_backward", "layernorm_forward", "layernorm_backward"}, 1, kColumns,
            [](Case& one) {
              one.set_x(0, 40, HUGE_VALF);
              one.run();
              // RMSNorm divides the other columns by infinity.
              const bool local = one.kernel.name == "rmsnorm_forward";
              EXPECT_EQ(one.nans(0), local ? 1 : kColumns);
              EXPECT_EQ(one.zeros(0), local ? kColumns - 1 : 0);
            });
}

TEST(Norms, StayAccurateFarFromZeroAndNearEpsilon) {
  const std::pair<float, float> distributions[] = {{100, 1}, {30000, 1}, {-30000, 300}, {0, 1e-3}, {0, 0}};
  for_cases({"rmsnorm_forward", "rmsnorm_backward", "layernorm_forward", "layernorm_backward"}, 8, 1000,
            [&](Case& one) {
              for (const auto& [mean, deviation] : distributions) {
                SCOPED_TRACE(mean);
                one.redraw_x(mean, deviation);
                one.run();
              }
            });
}

TEST(Norms, LayernormStaysAccurateWhenTheFirstColumnsAreUnlikeTheRest) {
  for_cases({"layernorm_forward", "layernorm_backward"}, 1, 50000, [](Case& one) {
    for (std::size_t column = 0; column < 100; ++column) one.set_x(0, column, 1000.0F + column);
    one.run();
  });
}

TEST(Norms, LayernormOfAConstantRowIsZero) {
  for_cases({"layernorm_forward"}, 1, 1000, [](Case& one) {
    one.fill_row(0, 1234.567F);
    one.run();
    EXPECT_EQ(one.zeros(0), 1000U);
  });
}

}  // namespace
}  // namespace pawl::kernels
