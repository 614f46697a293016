#include "kernels/cpu/gemm.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>
#include <thread>

#include "kernels/cpu/gemm_engine.h"
#include "kernels/random.h"
#include "kernels/reference/gemm.h"
#include "tests/kernels/support.h"

namespace pawl::kernels {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr GemmMethod kMethods[] = {{}, {.packed = true}, {.via_fp32 = true}, {true, true}};

enum class Arrangement { rows, columns, padded_rows, padded_columns, interleaved };

GemmOperand arranged(Arrangement how, std::int64_t batch, std::int64_t rows, std::int64_t columns) {
  const std::vector<std::int64_t> strides[] = {{rows * columns, columns, 1},
                                               {rows * columns, 1, rows},
                                               {rows * (columns + 3), columns + 3, 1},
                                               {(rows + 5) * columns, 1, rows + 5},
                                               {columns, batch * columns, 1}};
  return {{batch, rows, columns}, strides[static_cast<int>(how)]};
}

GemmProblem dense_problem(DType dtype, std::int64_t m, std::int64_t k, std::int64_t n) {
  return {dtype, arranged(Arrangement::rows, 1, m, k), arranged(Arrangement::rows, 1, k, n)};
}

struct Matrices {
  Matrices(DType dtype, GemmOperand layout, std::uint64_t seed) : operand(std::move(layout)) {
    std::size_t count = 1;
    for (std::size_t i = 0; i < 3; ++i) count += (operand.sizes[i] - 1) * operand.strides[i];
    buffer = Buffer(count * size_of(dtype));
    fill_normal(dtype, buffer.data(), count, seed);
  }

  [[nodiscard]] StridedMatrices view() const {
    const auto stride = [&](int i) { return operand.sizes[i] == 1 ? 0 : operand.strides[i]; };
    return {buffer.data(), stride(0), stride(1), stride(2)};
  }

  GemmOperand operand;
  Buffer buffer;
};

// The error over its bound. Where `packer` is given, it packs the weights.
double relative_error(const GemmProblem& problem, const Gemm& gemm, const Gemm* packer = nullptr) {
  const std::int64_t batch = std::max(problem.a.sizes[0], problem.b.sizes[0]);
  const std::int64_t m = problem.a.sizes[1];
  const std::int64_t k = problem.a.sizes[2];
  const std::int64_t n = problem.b.sizes[2];
  const GemmOperand result = arranged(Arrangement::rows, batch, m, n);
  const Matrices a(problem.dtype, problem.a, 1);
  const Matrices b(problem.dtype, problem.b, 2);
  const Matrices addend(problem.dtype,
                        problem.addend == GemmAddend::row ? arranged(Arrangement::rows, 1, 1, n) : result, 3);
  Matrices c(problem.dtype, result, 4);
  Buffer workspace(gemm.workspace_bytes());
  // Every dtype reads these bytes as NaN, which shows any use of memory that was not written first.
  std::fill_n(c.buffer.data(), c.buffer.size(), std::byte{0xFF});
  std::fill_n(workspace.data(), workspace.size(), std::byte{0xFF});

  const PackedWeights packed =
      gemm.method().packed ? (packer != nullptr ? packer : &gemm)->pack(b.buffer.data()) : PackedWeights();
  gemm.run(a.buffer.data(), (gemm.method().packed ? packed.bytes : b.buffer).data(), addend.buffer.data(),
           c.buffer.data(), workspace.data());
  const StridedMatrices added = problem.addend == GemmAddend::none ? StridedMatrices() : addend.view();
  return gemm_error({problem.dtype, batch, m, k, n, a.view(), b.view(), c.view(), added}) /
         gemm_error_bound(problem.dtype, k);
}

void check_random_problems(int count) {
  std::mt19937 random(1);
  const auto size = [&] {
    const std::int64_t sizes[] = {1, 1, 2, 7, 16, 33, 64, 130, 300};
    return sizes[random() % std::size(sizes)];
  };
  for (int i = 0; i < count; ++i) {
    const std::int64_t m = size();
    const std::int64_t k = size();
    const std::int64_t n = size();
    const auto operand = [&](std::int64_t rows, std::int64_t columns) {
      const auto how = static_cast<Arrangement>(random() % 5);
      return arranged(how, random() % 2 == 0 ? 1 : 3, rows, columns);
    };
    const GemmProblem problem{kDTypes[i % 3], operand(m, k), operand(k, n),
                              static_cast<GemmAddend>(i / 3 % 3)};
    SCOPED_TRACE(testing::PrintToString(
        std::tuple(i, problem.a.sizes, problem.a.strides, problem.b.sizes, problem.b.strides)));
    ASSERT_NE(Gemm::plain(problem), nullptr);
    for (const GemmMethod method : kMethods) {
      const auto gemm = Gemm::find(problem, method);
      if (!gemm) continue;
      EXPECT_LE(relative_error(problem, *gemm), 1) << method.packed << method.via_fp32;
    }
  }
}

TEST(Gemm, EveryMethodMatchesFp64ForAnyLayoutAndAddend) { check_random_problems(180); }

// Gemm::find() would choose it only on some machines.
TEST(Gemm, TheBlockedEngineMatchesFp64OnEveryTargetAndNumberOfThreads) {
  std::mt19937 random(2);
  const auto pick = [&](const std::vector<std::int64_t>& sizes) { return sizes[random() % sizes.size()]; };
  on_every_target([&] {
    for (int i = 0; i < 45; ++i) {
      const ScopedThreads threads(1 + i / 15);
      const std::int64_t m = pick({1, 2, 9, 10, 17, 18, 43});
      const std::int64_t k = pick({1, 7, 256, 257, 530});
      const std::int64_t n = pick({1, 8, 16, 27, 256, 277, 600});
      const auto operand = [&](int how, std::int64_t rows, std::int64_t columns) {
        return arranged(static_cast<Arrangement>(how), pick({1, 2}), rows, columns);
      };
      const GemmProblem problem{DType::fp32, operand(i % 5, m, k), operand(i / 9, k, n),
                                static_cast<GemmAddend>(i % 3)};
      const std::int64_t batch = std::max(problem.a.sizes[0], problem.b.sizes[0]);
      const bool packed = i % 4 != 0;
      const Gemm gemm(problem, {.packed = packed},
                      blocked_engine(problem, arranged(Arrangement::rows, batch, m, n), packed));
      EXPECT_LE(relative_error(problem, gemm), 1) << i << ": " << m << "x" << k << "x" << n;
    }
  });
}

TEST(Gemm, TheBlockedEngineSharesTheRowsOfATallProductAndDeepensANarrowOne) {
  const ScopedThreads threads(2);
  for (const Arrangement of_a : {Arrangement::rows, Arrangement::columns}) {
    for (const auto& [k, n] : {std::pair{20, 290}, std::pair{1100, 20}}) {
      constexpr std::int64_t kRows = 401;
      const GemmProblem problem{DType::fp32, arranged(of_a, 1, kRows, k),
                                arranged(Arrangement::rows, 1, k, n), GemmAddend::matrix};
      const Gemm gemm(problem, {.packed = true},
                      blocked_engine(problem, arranged(Arrangement::rows, 1, kRows, n), true));
      EXPECT_LE(relative_error(problem, gemm), 1) << k << "x" << n;
    }
  }
}

TEST(Gemm, LongSumsStayWithinTheBound) {
  for (const DType dtype : kDTypes) {
    const GemmProblem problem = dense_problem(dtype, 96, 8192, 96);
    EXPECT_LE(relative_error(problem, *Gemm::plain(problem)), 1) << name(dtype);
  }
}

// oneDNN reads its limit once, so this runs in a new process.
TEST(GemmDeathTest, FallsBackToFp32UnderAvx2) {
#ifndef __x86_64__
  GTEST_SKIP() << "only x86-64 can be limited to AVX2";
#endif
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto limited = [] {
    setenv("DNNL_MAX_CPU_ISA", "AVX2", 1);
    setenv("ONEDNN_MAX_CPU_ISA", "AVX2", 1);
    for (const DType dtype : kDTypes) {
      EXPECT_EQ(Gemm::plain(dense_problem(dtype, 64, 64, 64))->method().via_fp32, dtype != DType::fp32);
    }
    check_random_problems(90);
    std::exit(testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(limited(), testing::ExitedWithCode(0), "");
}

TEST(Gemm, PackedWeightsServeAnotherNumberOfRowsWhenTheyFit) {
  const GemmProblem problem = dense_problem(DType::fp32, 48, 100, 70);
  const auto gemm = Gemm::find(problem, {.packed = true});
  const auto packer = Gemm::find(dense_problem(DType::fp32, 64, 100, 70), {.packed = true});
  const auto wider = Gemm::find(dense_problem(DType::fp32, 48, 100, 71), {.packed = true});
  ASSERT_TRUE(gemm && packer && wider);
  const PackedWeights weights = packer->pack(std::vector<float>(7000).data());
  EXPECT_FALSE(wider->can_read(weights));
  ASSERT_TRUE(gemm->can_read(weights));
  EXPECT_LE(relative_error(problem, *gemm, packer.get()), 1);
}

TEST(Gemm, IsCachedForEachProblemAndNumberOfThreads) {
  const ScopedThreads two(2);
  const auto first = Gemm::plain(dense_problem(DType::fp32, 8, 8, 8));
  EXPECT_EQ(Gemm::plain(dense_problem(DType::fp32, 8, 8, 8)), first);
  EXPECT_NE(Gemm::plain(dense_problem(DType::fp32, 8, 8, 9)), first);
  const ScopedThreads one(1);
  EXPECT_NE(Gemm::plain(dense_problem(DType::fp32, 8, 8, 8)), first);
}

TEST(Gemm, SeveralThreadsMayRunOneProduct) {
  const auto multiply = [](float value) {
    const ScopedThreads one(1);
    const auto gemm = Gemm::plain(dense_problem(DType::fp32, 32, 32, 32));
    const std::vector<float> operand(1024, value);
    Buffer workspace(gemm->workspace_bytes());
    for (int i = 0; i < 2000; ++i) {
      std::vector<float> c(1024);
      gemm->run(operand.data(), operand.data(), nullptr, c.data(), workspace.data());
      ASSERT_EQ(c.back(), 32 * value * value);
    }
  };
  const std::jthread other(multiply, 2);
  multiply(3);
}

TEST(Gemm, RefusesOperandsThatFormNoProduct) {
  const auto refusal = [](const GemmOperand& a, const GemmOperand& b, const char* text) {
    const GemmProblem problem{DType::fp32, a, b};
    EXPECT_THAT([&] { Gemm::plain(problem); }, ThrowsMessage<std::invalid_argument>(HasSubstr(text)));
  };
  const GemmOperand square{{2, 2}, {2, 1}};
  refusal(square, {{3, 2}, {2, 1}}, "as many columns");
  refusal(square, {{1, 2, 2}, {4, 2, 1}}, "same rank");
  refusal(square, {{2, 2}, {0, 1}}, "positive sizes and strides");
  refusal(square, {{2, 2}, {4, 2}}, "contiguous rows or columns");
  refusal({{2, 2, 2}, {4, 2, 1}}, {{3, 2, 2}, {4, 2, 1}}, "equal or 1");
}

TEST(GemmReference, AcceptsAKnownProductAndNoOther) {
  const float a[] = {1, 2, 3, 4, 5, 6};
  const float b[] = {7, 8, 9, 10, 11, 12};
  const float row[] = {100, 200};
  float c[] = {158, 264, 239, 354};
  const GemmClaim claim{DType::fp32, 1, 2, 3, 2, {a, 0, 3, 1}, {b, 0, 2, 1}, {c, 0, 2, 1}, {row, 0, 0, 1}};
  EXPECT_EQ(gemm_error(claim), 0);
  c[2] += 0.01F;
  EXPECT_GT(gemm_error(claim), gemm_error_bound(DType::fp32, 3));
  c[2] = NAN;
  EXPECT_TRUE(std::isinf(gemm_error(claim)));
}

TEST(GemmReference, ASampleIncludesTheLastElement) {
  const float one = 1;
  std::vector<float> c(std::size_t{20} * 300 * 200, 1);
  const GemmClaim claim{DType::fp32, 20, 300, 1, 200, {&one}, {&one}, {c.data(), 60000, 200, 1}};
  EXPECT_EQ(gemm_error(claim), 0);
  c.back() = 0;
  EXPECT_GT(gemm_error(claim), 0.1);
}

}  // namespace
}  // namespace pawl::kernels
