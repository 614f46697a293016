#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "kernels/cpu/gemv.h"
#include "kernels/quant/codes.h"
#include "kernels/quant/linear.h"
#include "kernels/quant/recipe_name.h"
#include "kernels/random.h"
#include "kernels/reference/error.h"
#include "kernels/reference/gemm.h"
#include "tests/kernels/support.h"

namespace pawl::kernels {

Recipe e5m2wo(const RecipeName& name);  // examples/recipe

namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Values = std::vector<float>;

struct Size {
  std::int64_t rows, inputs, outputs;
};

// Every step of rows, both sides of the switch to panels, ragged words, groups, tiles, blocks and panels, and
// enough work for threads.
constexpr Size kSizes[] = {{1, 1, 1},     {1, 7, 3},      {2, 33, 17},  {3, 256, 16},  {7, 77, 70},
                           {4, 64, 64},   {1, 1031, 131}, {24, 40, 5},  {25, 263, 19}, {26, 1, 1},
                           {33, 19, 270}, {9, 130, 33},   {32, 48, 16}, {13, 50, 40},  {40, 600, 530}};

Buffer stored(DType dtype, const Values& values) {
  Buffer buffer(values.size() * size_of(dtype));
  from_float(dtype, values.data(), buffer.data(), values.size());
  return buffer;
}

Values normal(DType dtype, std::int64_t count, std::uint64_t seed) {
  Buffer buffer(count * size_of(dtype));
  fill_normal(dtype, buffer.data(), count, seed);
  return floats_of(dtype, buffer);
}

// Every dtype reads these bytes as NaN, which shows any use of memory that was not written first.
Buffer poisoned(std::size_t bytes) {
  Buffer buffer(bytes);
  std::fill_n(buffer.data(), bytes, std::byte{0xFF});
  return buffer;
}

// Calls run(y, workspace), and checks that it writes past neither.
template <typename Run>
Buffer guarded(std::size_t y_bytes, std::size_t workspace_bytes, Run run) {
  constexpr std::size_t kGuard = 256;
  Buffer y = poisoned(y_bytes + kGuard);
  Buffer workspace = poisoned(workspace_bytes + kGuard);
  run(y.data(), workspace.data());
  for (const std::byte* guard : {y.data() + y_bytes, workspace.data() + workspace_bytes}) {
    EXPECT_EQ(std::count(guard, guard + kGuard, std::byte{0xFF}), kGuard);
  }
  Buffer result(y_bytes);
  std::copy_n(y.data(), y_bytes, result.data());
  return result;
}

Buffer output_of(const Recipe& recipe, DType dtype, Size size, const Values& x, const Values& weights) {
  const auto layer = recipe.pack({dtype, size.outputs, size.inputs, stored(dtype, weights).data()});
  return guarded(size.rows * size.outputs * size_of(dtype), layer->workspace_bytes(size.rows),
                 [&](void* y, std::byte* room) { layer->run(stored(dtype, x).data(), size.rows, y, room); });
}

std::vector<double> product(Size size, const Values& x, const Values& weights) {
  std::vector<double> y(size.rows * size.outputs);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const float* left = x.data() + i / size.outputs * size.inputs;
    const float* right = weights.data() + i % size.outputs * size.inputs;
    for (std::int64_t k = 0; k < size.inputs; ++k) y[i] += static_cast<double>(left[k]) * right[k];
  }
  return y;
}

// Replaces weights that share a scale by what torchao's formulas restore.
void restore(std::string_view recipe, std::span<float> weights) {
  const auto [low, high] = std::ranges::minmax(weights);
  const float amax = std::max(-low, high);
  for (float& weight : weights) {
    if (recipe == "int8wo") {
      const float scale = amax / 127.5F;
      weight = std::clamp(std::nearbyint(weight / scale), -128.0F, 127.0F) * scale;
    } else if (recipe.starts_with("int4wo")) {
      const float scale = round_to(DType::bf16, std::max((high - low) / 15, 1e-6F));
      const float zero = round_to(DType::bf16, low + 8 * scale);
      weight =
          (std::clamp(std::nearbyint((weight - (zero - 8 * scale)) / scale), 0.0F, 15.0F) - 8) * scale + zero;
    } else {
      const bool e4m3 = recipe == "float8wo";
      const float scale = amax / (e4m3 ? 448.0F : 57344.0F);
      weight = round_to(e4m3 ? Float8::e4m3 : Float8::e5m2, weight / scale) * scale;
    }
  }
}

struct Expectation {
  const char* recipe;
  std::int64_t group;  // Zero for a whole row.
  double bits;         // For each weight, in rows of 1024.
  double sqnr;         // For normal weights, from the size of a step.
};

class WeightOnly : public testing::TestWithParam<Expectation> {
 protected:
  [[nodiscard]] Values restored(Values weights, std::int64_t inputs) const {
    const std::int64_t group = GetParam().group == 0 ? inputs : GetParam().group;
    for (std::size_t row = 0; row < weights.size(); row += inputs) {
      for (std::int64_t first = 0; first < inputs; first += group) {
        restore(recipe_name, std::span(weights).subspan(row + first, std::min(group, inputs - first)));
      }
    }
    return weights;
  }

  const std::string_view recipe_name = GetParam().recipe;
  const Recipe recipe = recipe_name == "e5m2wo" ? e5m2wo({}) : find_recipe(recipe_name, "none");
};

TEST_P(WeightOnly, MatchesFp64OnEveryTargetForRaggedSizes) {
  for (const DType dtype : kDTypes) {
    for (const Size size : kSizes) {
      SCOPED_TRACE(testing::PrintToString(std::tuple(name(dtype), size.rows, size.inputs, size.outputs)));
      const Values x = normal(dtype, size.rows * size.inputs, 1);
      const Values weights = normal(dtype, size.outputs * size.inputs, 2);
      const Values exact = restored(weights, size.inputs);
      const auto expected = product(size, x, exact);
      // A panel holds the restored weights in the layer's dtype, if oneDNN multiplies that.
      const auto from_panels = product(size, x, floats_of(dtype, stored(dtype, exact)));
      on_every_target([&] {
        const Buffer y = output_of(recipe, dtype, size, x, weights);
        EXPECT_LE(std::min(error(dtype, y.data(), expected), error(dtype, y.data(), from_panels)),
                  gemm_error_bound(dtype, size.inputs));
      });
    }
  }
}

TEST_P(WeightOnly, HasTheSizeAndTheNoiseOfItsFormat) {
  constexpr Size kSize{16, 1024, 64};
  const Values x = normal(DType::bf16, kSize.rows * kSize.inputs, 1);
  const Values weights = normal(DType::bf16, kSize.outputs * kSize.inputs, 2);
  const Buffer dense = stored(DType::bf16, weights);
  const std::uint64_t before = allocated_bytes();
  const auto layer = recipe.pack({DType::bf16, kSize.outputs, kSize.inputs, dense.data()});
  EXPECT_EQ(layer->weight_bytes(), allocated_bytes() - before);
  EXPECT_EQ(8.0 * static_cast<double>(layer->weight_bytes()) / static_cast<double>(weights.size()),
            GetParam().bits);

  const Values y = floats_of(DType::bf16, output_of(recipe, DType::bf16, kSize, x, weights));
  const auto expected = product(kSize, x, weights);
  double signal = 0;
  double noise = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    signal += std::pow(expected[i], 2);
    noise += std::pow(expected[i] - y[i], 2);
  }
  EXPECT_NEAR(10 * std::log10(signal / noise), GetParam().sqnr, 1);
  EXPECT_GT(10 * std::log10(signal / noise), recipe.sqnr_floor);
}

TEST_P(WeightOnly, KeepsZerosAndShowsAWeightThatIsNotFinite) {
  for (const Size size : {Size{1, 40, 4}, Size{30, 40, 4}}) {
    Values weights = normal(DType::fp32, size.outputs * size.inputs, 2);
    std::fill_n(weights.begin(), size.inputs, 0.0F);
    weights[size.inputs + 5] = NAN;
    weights[2 * size.inputs + 5] = INFINITY;
    const Values x = normal(DType::fp32, size.rows * size.inputs, 1);
    on_every_target([&] {
      const Values y = floats_of(DType::fp32, output_of(recipe, DType::fp32, size, x, weights));
      EXPECT_NEAR(y[0], 0, 1e-9);
      EXPECT_TRUE(std::isnan(y[1]));
      EXPECT_FALSE(std::isfinite(y[2]));
      EXPECT_TRUE(std::isfinite(y[3]));
    });
  }
}

TEST_P(WeightOnly, TakesEmptyLayersAndAnyNumberOfThreads) {
  for (const Size size : {Size{0, 8, 3}, Size{2, 0, 3}, Size{2, 8, 0}, Size{30, 0, 3}}) {
    const Buffer y = output_of(recipe, DType::bf16, size, Values(size.rows * size.inputs, 1),
                               Values(size.outputs * size.inputs, 1));
    EXPECT_EQ(floats_of(DType::bf16, y), Values(size.rows * size.outputs, 0));
  }
  constexpr Size kSize{3, 300, 200};
  const Values x = normal(DType::fp32, kSize.rows * kSize.inputs, 1);
  const Values weights = normal(DType::fp32, kSize.outputs * kSize.inputs, 2);
  const auto expected = product(kSize, x, restored(weights, kSize.inputs));
  for (const int count : {1, 5}) {
    const ScopedThreads threads(count);
    EXPECT_LE(error(DType::fp32, output_of(recipe, DType::fp32, kSize, x, weights).data(), expected),
              gemm_error_bound(DType::fp32, kSize.inputs));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Recipes, WeightOnly,
    testing::Values(Expectation{"int8wo", 0, 8.03125, 42}, Expectation{"float8wo", 0, 8.03125, 31.5},
                    Expectation{"int4wo-32", 32, 5, 22}, Expectation{"int4wo-64", 64, 4.5, 21},
                    Expectation{"int4wo-128", 128, 4.25, 20}, Expectation{"int4wo-256", 256, 4.125, 19.3},
                    Expectation{"e5m2wo", 0, 8.03125, 25.5}),
    [](const auto& each) {
      std::string label = each.param.recipe;
      std::ranges::replace(label, '-', '_');
      return label;
    });

// Each output has the weights (a code's value, 448), so its scale is 1.
TEST(Float8wo, ItsKernelsReadEveryFiniteCodeExactly) {
  Values values;
  Values weights;
  for (int code = 0; code < 256; ++code) {
    if (code % 0x80 == 0x7F) continue;
    values.push_back(from_float8(Float8::e4m3, code));
    weights.insert(weights.end(), {values.back(), 448});
  }
  for (const std::int64_t rows : {1, 30}) {
    Values x(2 * rows);
    x[0] = 1;
    on_every_target([&] {
      const Size size{rows, 2, std::ssize(values)};
      Values y =
          floats_of(DType::fp32, output_of(find_recipe("float8wo", "none"), DType::fp32, size, x, weights));
      y.resize(values.size());
      EXPECT_EQ(y, values);
    });
  }
}

TEST(Gemv, MatchesFp64OnEveryTargetForRaggedSizes) {
  for (const DType dtype : kDTypes) {
    for (const Size size : kSizes) {
      SCOPED_TRACE(testing::PrintToString(std::tuple(name(dtype), size.rows, size.inputs, size.outputs)));
      const Values x = normal(dtype, size.rows * size.inputs, 1);
      const Values weights = normal(dtype, size.outputs * size.inputs, 2);
      const auto expected = product(size, x, weights);
      const Gemv gemv{dtype, size.rows, size.inputs, size.outputs};
      on_every_target([&] {
        const Buffer y =
            guarded(expected.size() * size_of(dtype), gemv.workspace_bytes(), [&](void* to, std::byte* room) {
              gemv.run(stored(dtype, x).data(), stored(dtype, weights).data(), to, room);
            });
        EXPECT_LE(error(dtype, y.data(), expected), gemm_error_bound(dtype, size.inputs));
      });
    }
  }
}

TEST(RecipeName, EveryLineOfTheTableIsFoundByItsName) {
  for (const RecipeName& line : recipe_names()) {
    EXPECT_EQ(&parse_recipe(line.quantization, line.sparsity), &line);
    EXPECT_EQ(find_recipe(line.quantization, line.sparsity).sqnr_floor, line.sqnr_floor);
  }
  EXPECT_FALSE(find_recipe("baseline", "None").pack);
}

TEST(RecipeName, ARefusalSaysWhatWouldRun) {
  const auto refusal = [](const char* quantization, const char* sparsity, const char* text) {
    EXPECT_THAT([&] { find_recipe(quantization, sparsity); },
                ThrowsMessage<UnsupportedRecipe>(HasSubstr(text)));
  };
  for (const char* name : {"int4wo", "int4wo-", "int4wo-48", "int8wo2", ""})
    refusal(name, "none", "int4wo-128");
  for (const char* name : {"int4wo-128-hqq", "marlin", "fp6", "uintx-4-64", "gemlitewo"}) {
    refusal(name, "none", "try the torch engine");
  }
  refusal("int8wo", "2:4", "cannot pair 'int8wo'");
  refusal("int8wo", "random", "use semi-sparse");
}

}  // namespace
}  // namespace pawl::kernels
