// The row-wise kernels' own source, run on the shim and compared with fp64.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cfloat>
#include <cmath>
#include <cstring>
#include <functional>
#include <set>

#include "kernels/cuda/graph.h"
#include "kernels/cuda/row_plan.h"
#include "kernels/cuda/row_workload.h"
#include "kernels/random.h"
#include "kernels/reference/check.h"
#include "kernels/reference/error.h"
#include "tests/cuda/shim/shim.h"

namespace pawl::kernels::cuda {
namespace {

using Names = std::vector<std::string_view>;
const Names kExponentials{"softmax_forward", "cross_entropy_forward", "cross_entropy_backward"};
const Names kCrossEntropy{"cross_entropy_forward", "cross_entropy_backward"};
const Names kNorms{"rmsnorm_forward", "rmsnorm_backward", "layernorm_forward", "layernorm_backward"};
const Names kWeightGradients{"rmsnorm_backward", "layernorm_backward"};

// With one multiprocessor, a few rows already make a team take several.
Device small(Device device, std::size_t shared_kib) {
  device.multiprocessors = 1;
  device.shared_bytes_per_multiprocessor = shared_kib << 10;
  device.shared_bytes_per_block = (shared_kib - 1) << 10;
  return device;
}

std::vector<float> floats_of(DType dtype, const Buffer& buffer) {
  std::vector<float> values(buffer.size() / size_of(dtype));
  to_float(dtype, buffer.data(), values.data(), values.size());
  return values;
}

// Random operands that a test may edit before it runs the kernel.
struct Case {
  Case(const RowKernel& chosen, const Problem& shape)
      : kernel(chosen), problem(shape), layout(RowPlan::layout_for(kernel, problem)), data(kernel, problem) {}

  void set_x(std::size_t row, std::size_t column, float value) {
    from_float(problem.dtype, &value,
               data.x.data() + (row * problem.columns + column) * size_of(problem.dtype), 1);
  }
  void set_row(std::size_t row, const std::function<float(std::size_t)>& value) {
    for (std::size_t column = 0; column < problem.columns; ++column) set_x(row, column, value(column));
  }
  void draw_row(std::size_t row, float mean, float deviation) {
    fill_normal(problem.dtype, data.x.data() + row * problem.columns * size_of(problem.dtype),
                problem.columns, row, mean, deviation);
  }
  std::int64_t& target(std::size_t row) { return data.targets.as<std::int64_t>()[row]; }

  Operands run(std::size_t skew = 0) {
    const Stream stream;
    data.clear_outputs();
    const RowWorkload device(data, problem.dtype, stream, skew);
    RowPlan(kernel, problem, layout).run(device.operands(), stream);
    return device.results();
  }

  void check(std::size_t skew = 0) {
    const Operands results = run(skew);
    EXPECT_LE(kernel_error(kernel, problem, results), error_bound(problem.dtype)) << "skew " << skew;
  }

  [[nodiscard]] std::vector<float> out(std::size_t row) const {
    const std::size_t columns = output_columns(kernel.signature, problem);
    const std::vector<float> all = floats_of(problem.dtype, data.out);
    return {&all[row * columns], &all[row * columns] + columns};
  }

  const RowKernel& kernel;
  Problem problem;
  RowLayout layout;
  Workload data;
};

using Check = std::function<void(Case&)>;

// For each kernel of `names`, or for all of them.
void for_kernels(const Names& names, const Problem& problem, const Check& check) {
  for (const RowKernel& kernel : row_kernels()) {
    if (!names.empty() && std::ranges::find(names, kernel.name) == names.end()) continue;
    SCOPED_TRACE(testing::Message() << kernel.name << " " << name(problem.dtype) << " " << problem.rows << "x"
                                    << problem.columns);
    Case one(kernel, problem);
    check(one);
  }
}

void for_cases(const Names& names, std::size_t rows, std::size_t columns, const Check& check) {
  for (const DType dtype : kDTypes) for_kernels(names, {dtype, rows, columns}, check);
}

void just_check(Case& one) { one.check(); }

TEST(RowWorkload, ChecksEveryRepeatOfItsRows) {
  EXPECT_EQ(repeats_for({DType::bf16, 32768, 65536}), 512U);
  EXPECT_EQ(repeats_for({DType::bf16, 576000, 384}), 50U);
  EXPECT_EQ(repeats_for({DType::bf16, 32771, 65536}), 1U);
  for_kernels({}, {DType::bf16, 8, 100}, [](Case& one) {
    const Stream stream;
    const RowWorkload device(one.data, DType::bf16, stream, 0, 3);
    RowPlan(one.kernel, {DType::bf16, 24, 100}).run(device.operands(), stream);
    EXPECT_LE(device.error(one.kernel, one.problem), error_bound(DType::bf16));
    fill_bytes(static_cast<std::byte*>(device.operands().out) + 3 * one.data.out.size() - 2, 0x7E, 2, stream);
    EXPECT_GT(device.error(one.kernel, one.problem), 1);
  });
}

// A device, and a width in vectors, that give every kernel the strategy.
struct Setting {
  const char* name;
  Strategy strategy;
  Device device;
  std::size_t vectors;
};

const Setting kSettings[] = {
    {"warp", Strategy::warp, small(shim::h100(), 228), 27},
    {"block", Strategy::block, small(shim::h100(), 228), 300},
    {"shared", Strategy::shared, small(shim::a100(), 164), 2100},
    {"cluster", Strategy::cluster, small(shim::h100(), 100), 2101},
    {"streamed", Strategy::streamed, small(shim::a100(), 30), 2100},
};

class EachStrategy : public testing::TestWithParam<Setting> {
 protected:
  // Rows have `extra` columns beyond whole vectors: an odd number gives each row another alignment.
  static void for_cases(const Names& names, std::size_t rows, std::size_t extra, const Check& check) {
    for (const DType dtype : kDTypes) {
      for_kernels(names, {dtype, rows, GetParam().vectors * kVectorBytes / size_of(dtype) + extra}, check);
    }
  }

  const shim::ScopedSettings gpu_{{GetParam().device}};
};
INSTANTIATE_TEST_SUITE_P(RowKernels, EachStrategy, testing::ValuesIn(kSettings),
                         [](const auto& setting) { return setting.param.name; });

void PrintTo(const Setting& setting, std::ostream* out) { *out << setting.name; }

TEST_P(EachStrategy, MatchesTheReferenceAlignedOrNot) {
  for_cases({}, 2, 0, [](Case& one) {
    const bool read_once = one.kernel.signature.one_output_per_row && !one.layout.in_registers();
    EXPECT_EQ(one.layout.strategy, read_once ? Strategy::streamed : GetParam().strategy);
    one.check();
  });
  for_cases({}, 4, 3, [](Case& one) { one.check(1); });
}

// This is what a grid at its limit does. It also reuses the reductions' scratch and the held vectors.
TEST_P(EachStrategy, AShortGridLoopsOverTheRowsWithNoRace) {
  const std::size_t rows = GetParam().strategy == Strategy::warp ? 50 : 3;
  for_kernels({}, {DType::fp32, rows, GetParam().vectors * 4}, [](Case& one) {
    one.layout.geometry.grid.x = one.layout.geometry.cluster;
    one.layout.partial_rows = 1;
    one.check();
    const std::vector<float> first = floats_of(DType::fp32, one.data.out);
    const shim::ScopedSettings reversed({GetParam().device, true});
    one.run();
    EXPECT_TRUE(floats_of(DType::fp32, one.data.out) == first);
  });
}

TEST_P(EachStrategy, WeightGradientIsFp32AndTheSameInAnyOrder) {
  const std::size_t rows = GetParam().strategy == Strategy::warp ? 300 : 11;
  const std::size_t columns = GetParam().vectors * 8 + 5;
  for_kernels({"layernorm_backward"}, {DType::bf16, rows, columns}, [&](Case& one) {
    ASSERT_LT(one.layout.partial_rows * one.layout.share.teams, rows) << "a team must take several rows";
    one.check(2);
    const std::vector<float> first = floats_of(DType::fp32, one.data.dweight);
    const shim::ScopedSettings reversed({GetParam().device, true});
    one.run(2);
    EXPECT_TRUE(floats_of(DType::fp32, one.data.dweight) == first);

    // bf16's bound is too loose for it, so it takes the place of an fp32 run's on the same numbers.
    Case wide(one.kernel, {DType::fp32, rows, columns});
    to_float(DType::bf16, one.data.x.data(), wide.data.x.as<float>(), rows * columns);
    to_float(DType::bf16, one.data.dy.data(), wide.data.dy.as<float>(), rows * columns);
    Operands results = wide.run();
    results.dweight = one.data.dweight.as<float>();
    EXPECT_LE(kernel_error(wide.kernel, wide.problem, results), error_bound(DType::fp32));
  });
}

TEST_P(EachStrategy, SpecialValuesSpreadAsInTheReference) {
  for_kernels({}, {DType::fp16, 4, GetParam().vectors * 8 + 3}, [](Case& one) {
    one.set_x(0, one.problem.columns - 1, NAN);
    one.set_x(1, 0, HUGE_VALF);
    one.set_x(2, one.problem.columns / 2, -HUGE_VALF);
    one.check();
    EXPECT_TRUE(std::isfinite(one.out(3)[0])) << "the clean row is not affected";
  });
}

TEST(RowKernels, MatchTheReferenceAtRaggedSizes) {
  for (std::size_t columns = 1; columns <= 40; ++columns) {
    for_cases({}, 9, columns, [=](Case& one) { one.check(columns % 3); });
  }
  for (const std::size_t columns : {63, 64, 65, 127, 255, 257, 511, 512, 519, 1024, 1031, 1033, 2049}) {
    for_cases({}, 5, columns, just_check);
  }
  for (const std::size_t columns : {8192, 8196, 16384, 16392}) for_cases({}, 1, columns, just_check);
}

TEST(RowKernels, TheWidestRowsMatchOnAnA100) {
  const shim::ScopedSettings gpu({shim::a100()});
  for (const DType dtype : {DType::fp32, DType::bf16}) for_kernels({}, {dtype, 1, 262144}, just_check);
}

TEST(RowKernels, TheWidestRowsMatchOnAnH100) {
  for (const DType dtype : {DType::fp32, DType::fp16}) for_kernels({}, {dtype, 1, 262144}, just_check);
}

TEST(RowKernels, AWeightGradientStaysAccurateOverManyRows) {
  const shim::ScopedSettings gpu({small(shim::h100(), 228)});
  for_kernels({"rmsnorm_backward"}, {DType::fp32, 4000, 256}, just_check);
  for_kernels({"layernorm_backward"}, {DType::fp32, 20000, 17}, just_check);
}

TEST(RowKernels, GatherManyPartialSums) {
  for_kernels({"rmsnorm_backward"}, {DType::fp32, 150, 521}, [](Case& one) {
    EXPECT_EQ(one.layout.gather.block.y, 32U);
    one.check();
  });
}

TEST(RowKernels, RemovingAnyBarrierIsCaught) {
  std::size_t barriers = 0;
  const auto remove_each = [&](Case& one) {
    std::set<int> lines;
    {
      const shim::ScopedSettings noting({.removes_barrier = [&](int line) {
        lines.insert(line);
        return false;
      }});
      one.check();
    }
    for (const int removed : lines) {
      const shim::ScopedSettings without({.removes_barrier = [=](int line) { return line == removed; }});
      EXPECT_GT(kernel_error(one.kernel, one.problem, one.run()), 1e-2) << "the barrier on line " << removed;
    }
    barriers += lines.size();
  };
  for_kernels({"softmax_forward"}, {DType::fp32, 2, 2000}, remove_each);
  for_kernels({"rmsnorm_backward"}, {DType::fp32, 300, 512}, remove_each);
  EXPECT_EQ(barriers, 4U);
}

TEST(RowKernels, NoRowsGiveAZeroWeightGradient) {
  for_cases({}, 0, 115, [](Case& one) {
    one.run();
    EXPECT_THAT(floats_of(DType::fp32, one.data.dweight), testing::Each(0));
  });
}

// Only the last rows run, so only their pages of the matrices ever exist.
TEST(RowKernels, ReachRowsPastFourBillionElements) {
  for (const std::size_t columns : {1001, 20001}) {
    const Problem whole{DType::bf16, (std::size_t{1} << 32) / columns + 8, columns};
    const std::size_t bytes = whole.rows * columns * 2;
    void* mapped = mmap(nullptr, 3 * bytes + 32, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) GTEST_SKIP() << "this machine refuses 24 GiB of address space";
    auto* x = static_cast<std::byte*>(mapped);
    std::byte* dy = x + round_up(bytes, kVectorBytes);
    std::byte* out = dy + round_up(bytes, kVectorBytes);
    for_kernels({"softmax_backward", "layernorm_forward"}, {DType::bf16, 1, columns}, [&](Case& one) {
      const std::size_t last = bytes - one.data.x.size();
      std::copy_n(one.data.x.data(), one.data.x.size(), x + last);
      std::copy_n(one.data.dy.data(), one.data.dy.size(), dy + last);
      const shim::ScopedSettings only_the_last({.reversed = true, .most_clusters = 1});
      Operands operands{.x = x, .dy = dy, .weight = one.data.weight.as<float>(), .out = out};
      RowPlan(one.kernel, whole).run(operands, nullptr);
      operands = one.data.operands();
      operands.out = out + last;
      EXPECT_LE(kernel_error(one.kernel, one.problem, operands), error_bound(DType::bf16));
    });
    munmap(mapped, 3 * bytes + 32);
  }
}

TEST(RowKernels, CanBeReplayedFromAGraph) {
  for_kernels(kWeightGradients, {DType::fp32, 3, 9000}, [](Case& one) {
    const Stream stream;
    const RowWorkload device(one.data, one.problem.dtype, stream);
    const RowPlan plan(one.kernel, one.problem);
    const Graph graph(stream, [&] { plan.run(device.operands(), stream); });
    graph.replay();
    graph.replay();
    EXPECT_LE(kernel_error(one.kernel, one.problem, device.results()), error_bound(DType::fp32));
  });
}

TEST(RowKernels, RefuseMissingOrDifferentlyAlignedOperands) {
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  const RowPlan plan(find_row_kernel("softmax_backward"), {DType::bf16, 1, 8});
  const DeviceBuffer memory(64);
  std::byte* at = memory.data();
  const auto running = [&](Operands operands) { return [&plan, operands] { plan.run(operands, nullptr); }; };
  EXPECT_THAT(running({.x = at, .out = at + 32}),
              ThrowsMessage<std::invalid_argument>(HasSubstr("'dy' is missing")));
  EXPECT_THAT(running({.x = at, .dy = at + 16, .out = at + 34}),
              ThrowsMessage<std::invalid_argument>(HasSubstr("'out' starts 2 bytes past")));
  EXPECT_THAT([] { find_row_kernel("softmax"); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("softmax_forward")));
}

TEST(CudaSoftmax, MaskedColumnsAreExactlyZeroAndAFullMaskIsNan) {
  for_cases(kExponentials, 116, 115, [](Case& one) {
    for (std::size_t row = 0; row < 116; ++row) {
      for (std::size_t column = row; column < 115; ++column) one.set_x(row, column, -HUGE_VALF);
    }
    one.check();
    EXPECT_THAT(one.out(0), testing::Each(testing::IsNan()));
    if (one.kernel.signature.targets) return;
    EXPECT_EQ(one.out(1)[0], 1);
    for (std::size_t row = 1; row < 116; ++row) EXPECT_EQ(std::ranges::count(one.out(row), 0), 115 - row);
  });
}

TEST(CudaSoftmax, HandlesLogitsThatAreWideFarFromZeroOrSorted) {
  const shim::ScopedSettings gpu({shim::a100()});
  for (const std::size_t columns : {115, 20000}) {
    for_cases(kExponentials, 7, columns, [=](Case& one) {
      one.draw_row(0, 0, 5);
      one.draw_row(1, 0, 100);
      one.draw_row(2, -30000, 20);
      one.draw_row(3, 30000, 20);
      one.set_row(4, [=](std::size_t column) { return 3.0F * column / columns; });
      one.set_row(5, [=](std::size_t column) { return 50.0F * column / columns; });
      one.set_row(6, [&](std::size_t) { return one.problem.dtype == DType::fp32 ? -FLT_MAX : -65504; });
      one.check();
    });
  }
}

TEST(CudaCrossEntropy, AConfidentRowKeepsItsSmallGradient) {
  for_cases(kCrossEntropy, 20, 1001, [](Case& one) {
    one.target(18) = 0;
    one.target(19) = 1000;
    for (std::size_t row = 0; row < 20; ++row) one.set_x(row, one.target(row), 5.0F + row);
    one.check();
  });
}

TEST(CudaCrossEntropy, FollowsPyTorchForIgnoredAndMaskedTargets) {
  for_cases(kCrossEntropy, 4, 115, [](Case& one) {
    const bool backward = one.kernel.signature.dloss;
    one.target(0) = one.target(1) = kIgnoreIndex;
    one.set_x(1, 3, NAN);
    one.set_x(2, one.target(2), -HUGE_VALF);
    if (backward) std::ranges::copy(std::vector{NAN, 1.0F, 2.0F, HUGE_VALF}, one.data.dloss.as<float>());
    one.check();
    EXPECT_THAT(one.out(0), testing::Each(0));
    EXPECT_EQ(one.out(2)[backward ? one.target(2) : 0], backward ? -2 : HUGE_VALF);
  });
}

TEST(CudaCrossEntropy, ATargetOutOfRangeMakesOnlyItsRowNan) {
  for_cases(kCrossEntropy, 5, 10, [](Case& one) {
    const std::int64_t targets[] = {-1, 10, INT64_MIN, std::int64_t{1} << 32, 9};
    std::ranges::copy(targets, &one.target(0));
    one.run();
    for (const std::size_t row : {0, 1, 2, 3}) EXPECT_THAT(one.out(row), testing::Each(testing::IsNan()));
    EXPECT_THAT(one.out(4), testing::Each(testing::Not(testing::IsNan())));
  });
}

TEST(CudaNorms, StayAccurateFarFromZeroAndNearEpsilon) {
  const std::pair<float, float> distributions[] = {{100, 1}, {30000, 1}, {-30000, 300}, {0, 1e-3}, {0, 0}};
  for (const std::size_t columns : {1000, 20001}) {
    for_cases(kNorms, std::size(distributions), columns, [&](Case& one) {
      std::size_t row = 0;
      for (const auto& [mean, deviation] : distributions) one.draw_row(row++, mean, deviation);
      one.check();
    });
  }
}

TEST(CudaNorms, LayernormOfAConstantRowIsZero) {
  for_cases({"layernorm_forward"}, 1, 1000, [](Case& one) {
    one.draw_row(0, 1234.567F, 0);
    one.check();
    EXPECT_THAT(one.out(0), testing::Each(0));
  });
}

TEST(CudaNorms, UseTheProblemsEpsilon) { for_kernels(kNorms, {DType::fp32, 2, 100, 0.5}, just_check); }

}  // namespace
}  // namespace pawl::kernels::cuda
