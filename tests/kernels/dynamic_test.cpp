// int8dq, float8dq and the sparse recipes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/cpu/dot_instructions.h"
#include "kernels/quant/dynamic/linear.h"
#include "kernels/quant/float8.h"
#include "kernels/quant/prune.h"
#include "kernels/random.h"
#include "kernels/reference/error.h"
#include "kernels/reference/gemm.h"
#include "tests/kernels/support.h"

namespace pawl::kernels {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

enum class Rounding { none, int8, e4m3, e5m2 };

struct Scheme {
  const char* quantization;
  const char* sparsity;
  Rounding weights = Rounding::none;
  Rounding input = Rounding::none;
  bool per_tensor = false;
};

constexpr Scheme kInt8{"int8dq", "none", Rounding::int8, Rounding::int8};
constexpr Scheme kFloat8Tensor{"float8dq-tensor", "none", Rounding::e4m3, Rounding::e4m3, true};
constexpr Scheme kSparseInt8{"int8dq", "semi-sparse", Rounding::int8, Rounding::int8};
constexpr Scheme kSparseFloat8{"float8dq-row", "2:4", Rounding::e4m3, Rounding::e5m2};
constexpr Scheme kTwoOfFour{"baseline", "semi-sparse"};
constexpr Scheme kBlocks{"baseline", "block"};
constexpr Scheme kSchemes[] = {kInt8,
                               kFloat8Tensor,
                               {"float8dq", "none", Rounding::e4m3, Rounding::e4m3, true},
                               {"float8dq-row", "none", Rounding::e4m3, Rounding::e4m3},
                               kSparseInt8,
                               kSparseFloat8,
                               {"float8dq", "2:4", Rounding::e4m3, Rounding::e5m2},
                               {"float8dq-tensor", "2:4", Rounding::e4m3, Rounding::e5m2, true},
                               kTwoOfFour,
                               kBlocks};

// What each value stands for once it is quantized.
std::vector<double> restored(const std::vector<float>& values, std::int64_t run, Rounding rounding) {
  std::vector<double> result(values.begin(), values.end());
  const Float8 format = rounding == Rounding::e5m2 ? Float8::e5m2 : Float8::e4m3;
  for (std::size_t first = 0; rounding != Rounding::none && first < values.size(); first += run) {
    float amax = 0;
    for (std::size_t i = first; i < first + run; ++i) amax = std::max(amax, std::abs(values[i]));
    const float scale = amax / (rounding == Rounding::int8 ? 127.5F : largest(format));
    for (std::size_t i = first; amax > 0 && i < first + run; ++i) {
      const float scaled = values[i] / scale;
      const double code =
          rounding == Rounding::int8 ? std::min(std::nearbyint(scaled), 127.0F) : round_to(format, scaled);
      result[i] = code * scale;
    }
  }
  return result;
}

struct Layer {
  Layer(const Scheme& how, DType type, std::int64_t rows, std::int64_t inputs, std::int64_t outputs)
      : scheme(how),
        dtype(type),
        m(rows),
        k(inputs),
        n(outputs),
        x(m * k * size_of(dtype)),
        w(n * k * size_of(dtype)) {
    fill_normal(dtype, x.data(), m * k, 1);
    fill_normal(dtype, w.data(), n * k, 2);
    if (recipe.prune) recipe.prune(dtype, n, k, w.data());
  }

  [[nodiscard]] std::unique_ptr<PackedLinear> pack() const { return recipe.pack({dtype, n, k, w.data()}); }

  [[nodiscard]] Buffer run(const PackedLinear& packed) const {
    Buffer y(m * n * size_of(dtype));
    Buffer workspace(packed.workspace_bytes(m));
    for (Buffer* buffer : {&y, &workspace}) std::fill_n(buffer->data(), buffer->size(), std::byte{0xFF});
    packed.run(x.data(), m, y.data(), workspace.data());
    return y;
  }

  [[nodiscard]] std::vector<double> product(Rounding input, Rounding weights) const {
    const std::vector<double> a = restored(floats_of(dtype, x), scheme.per_tensor ? m * k : k, input);
    const std::vector<double> b = restored(floats_of(dtype, w), scheme.per_tensor ? n * k : k, weights);
    std::vector<double> y(m * n);
    for (std::int64_t i = 0; i < m * n; ++i) {
      y[i] = std::inner_product(&a[i / n * k], &a[i / n * k] + k, &b[i % n * k], 0.0);
    }
    return y;
  }

  // On every SIMD target, with and without its dot-product instructions.
  void expect_exact() const {
    SCOPED_TRACE(testing::Message() << scheme.quantization << ' ' << scheme.sparsity << ' ' << name(dtype)
                                    << ' ' << m << 'x' << k << 'x' << n);
    const std::vector<double> expected = product(scheme.input, scheme.weights);
    const auto packed = pack();
    on_every_target([&] {
      for (const bool allowed : {false, true}) {
        use_dot_instructions(allowed);
        EXPECT_LE(error(dtype, run(*packed).data(), expected), gemm_error_bound(dtype, k)) << allowed;
      }
    });
  }

  Scheme scheme;
  Recipe recipe = find_recipe(scheme.quantization, scheme.sparsity);
  DType dtype;
  std::int64_t m, k, n;
  Buffer x, w;
};

TEST(StripRecipes, MatchFp64OnTheQuantizedValues) {
  // 19 rows take a tile of every height.
  constexpr std::int64_t kShapes[][3] = {{1, 1, 1}, {19, 131, 83}, {2, 64, 128}, {3, 1030, 17}};
  for (const Scheme& scheme : kSchemes) {
    for (const DType dtype : kDTypes) {
      for (const auto& [m, k, n] : kShapes) Layer(scheme, dtype, m, k, n).expect_exact();
    }
  }
}

TEST(StripRecipes, ThreadsAndSlabsChangeNoBit) {
  for (const Scheme& scheme : {kInt8, kFloat8Tensor, kTwoOfFour, kBlocks}) {
    const Layer layer(scheme, DType::fp32, 61, 200, 70);
    const auto run_on = [&](int count) {
      const ScopedThreads threads(count);
      return floats_of(layer.dtype, layer.run(*layer.pack()));
    };
    EXPECT_EQ(run_on(1), run_on(5)) << scheme.quantization << ' ' << scheme.sparsity;
  }
}

TEST(StripRecipes, Int8SumsDoNotSaturateOrOverflow) {
  for (const Scheme& scheme : {kInt8, kSparseInt8}) {
    Layer layer(scheme, DType::fp32, 2, 131071, 2);
    for (Buffer* buffer : {&layer.x, &layer.w}) {
      std::fill_n(buffer->as<float>(), layer.k, 127.5F);
      std::fill_n(buffer->as<float>() + layer.k, layer.k, -127.5F);
    }
    if (layer.recipe.prune) layer.recipe.prune(layer.dtype, layer.n, layer.k, layer.w.data());
    layer.expect_exact();
  }
  EXPECT_THAT([] { return Layer(kInt8, DType::bf16, 1, 131072, 1).pack(); },
              ThrowsMessage<UnsupportedRecipe>(HasSubstr("at most 131071")));
}

TEST(StripRecipes, EveryFloat8CodeAndTieIsExact) {
  const auto values_and_ties = [](Float8 format) {
    std::vector<float> values{largest(format), -largest(format)};
    for (std::uint8_t code = 0; from_float8(format, code) < largest(format); ++code) {
      const float value = from_float8(format, code);
      const float tie = (value + from_float8(format, code + 1)) / 2;
      values.insert(values.end(), {value, -value, tie, -tie, std::nextafter(tie, 0.0F)});
    }
    return values;
  };
  const Scheme sparse{"float8dq-tensor", "2:4", Rounding::e4m3, Rounding::e5m2, true};
  for (const Scheme& scheme : {kFloat8Tensor, sparse}) {
    const std::vector<float> x =
        values_and_ties(scheme.input == Rounding::e5m2 ? Float8::e5m2 : Float8::e4m3);
    const std::vector<float> w = values_and_ties(Float8::e4m3);
    Layer layer(scheme, DType::fp32, std::ssize(x), 1, std::ssize(w));
    std::ranges::copy(x, layer.x.as<float>());
    std::ranges::copy(w, layer.w.as<float>());
    const std::vector<double> exact = layer.product(scheme.input, scheme.weights);
    const std::vector<float> expected(exact.begin(), exact.end());
    on_every_target([&] { EXPECT_TRUE(floats_of(layer.dtype, layer.run(*layer.pack())) == expected); });
  }
}

TEST(StripRecipes, ReachTheirSqnrFloors) {
  for (const Scheme& scheme : kSchemes) {
    const Layer layer(scheme, DType::bf16, 8, 1024, 64);
    const std::vector<double> expected = layer.product(Rounding::none, Rounding::none);
    const std::vector<float> actual = floats_of(layer.dtype, layer.run(*layer.pack()));
    double signal = 0;
    double noise = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      signal += std::pow(expected[i], 2);
      noise += std::pow(expected[i] - actual[i], 2);
    }
    EXPECT_GT(10 * std::log10(signal / noise), layer.recipe.sqnr_floor) << scheme.quantization;
  }
}

TEST(StripRecipes, WeightsArePacked) {
  const auto bytes = [](const Scheme& scheme) {
    const Layer layer(scheme, DType::bf16, 1, 256, 128);
    const std::uint64_t before = allocated_bytes();
    const auto packed = layer.pack();
    EXPECT_EQ(allocated_bytes() - before, packed->weight_bytes());
    return packed->weight_bytes();
  };
  constexpr std::size_t kWeights = std::size_t{256} * 128;
  constexpr std::size_t kWord = 4;
  EXPECT_EQ(bytes(kInt8), kWeights + kWord * 2 * 128);
  EXPECT_EQ(bytes(kFloat8Tensor), kWeights + kWord);
  EXPECT_EQ(bytes(kTwoOfFour), kWeights + kWeights / 8);
  EXPECT_EQ(bytes(kSparseFloat8), kWeights / 2 + kWeights / 8 + kWord * 128);
  EXPECT_EQ(bytes(kBlocks), kWeights + kWord * (3 + 4));
}

TEST(StripRecipes, ZerosAndEmptyLayersGiveZeros) {
  for (const Scheme& scheme : kSchemes) {
    for (const auto operand : {&Layer::x, &Layer::w}) {
      Layer layer(scheme, DType::bf16, 2, 70, 70);
      std::fill_n((layer.*operand).data(), (layer.*operand).size(), std::byte{0});
      EXPECT_THAT(floats_of(layer.dtype, layer.run(*layer.pack())), Each(0));
    }
    for (const auto& [m, k, n] : {std::array{0, 5, 5}, {5, 0, 5}, {5, 5, 0}}) {
      const Layer layer(scheme, DType::bf16, m, k, n);
      EXPECT_THAT(floats_of(layer.dtype, layer.run(*layer.pack())), Each(0));
    }
  }
}

TEST(StripRecipes, QuantizingHidesNoNanOrInfinity) {
  for (const Scheme& scheme : kSchemes) {
    if (scheme.weights == Rounding::none) continue;
    for (const auto operand : {&Layer::x, &Layer::w}) {
      for (const float bad : {std::nanf(""), std::numeric_limits<float>::infinity()}) {
        Layer layer(scheme, DType::bf16, 2, 2, 2);
        set_element(layer.dtype, layer.*operand, 0, bad);
        on_every_target([&] {
          const std::vector<float> y = floats_of(layer.dtype, layer.run(*layer.pack()));
          EXPECT_FALSE(std::isfinite(y.front())) << scheme.quantization;
          EXPECT_EQ(std::isfinite(y.back()), !scheme.per_tensor) << scheme.quantization;
        });
      }
    }
  }
}

TEST(Sparsity, TwoOfFourKeepsTheLargest) {
  std::vector<float> w{1, -4, 2, 3, 5, 5, -5, 5, 1, 2, -3};
  prune_two_of_four(DType::fp32, 1, std::ssize(w), w.data());
  EXPECT_THAT(w, ElementsAre(0, -4, 0, 3, 5, 5, 0, 0, 0, 2, -3));
}

TEST(Sparsity, TwoOfFourRefusesUnprunedWeights) {
  Layer layer(kTwoOfFour, DType::bf16, 1, 8, 40);
  for (std::size_t i = 0; i < 3; ++i) set_element(layer.dtype, layer.w, i, 1);
  EXPECT_THAT([&] { return layer.pack(); }, ThrowsMessage<UnsupportedRecipe>(HasSubstr("prune them first")));
}

TEST(Sparsity, TheWeakestBlocksGoWhateverTheirSize) {
  std::vector<float> w(64, 2);
  w.resize(128, -1);
  w.push_back(3);
  std::vector<float> expected = w;
  std::fill_n(&expected[64], 64, 0);
  prune_blocks(DType::fp32, 1, std::ssize(w), w.data());
  EXPECT_EQ(w, expected);
}

}  // namespace
}  // namespace pawl::kernels
