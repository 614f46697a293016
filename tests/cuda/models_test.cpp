// Whole models and their gradients, run on the shim and held to fp64.
#include <gmock/gmock.h>

#include "kernels/cuda/graph.h"
#include "kernels/cuda/models/accuracy.h"
#include "kernels/reference/network.h"
#include "tests/cuda/shim/shim.h"

namespace pawl::kernels::cuda {
namespace {

using testing::HasSubstr;

double decibels(double noise_ratio) { return -20 * std::log10(noise_ratio); }

ModelOptions inference(std::string_view recipe, DType dtype = DType::bf16) {
  return {dtype, inference_layers(parse_recipe(recipe, "none"))};
}

ModelOptions training(std::string_view recipe, DType dtype = DType::bf16) {
  return {dtype, training_layers({find_training_recipe({recipe})}), Passes::both};
}

void train_once(Model& model) {
  model.forward();
  seed_grad_output(model);
  model.backward();
}

// The SQNR of each gradient.
std::vector<double> against_fp64(const Model& model) {
  const auto doubles = [&](const DeviceMatrix& matrix) {
    const std::vector<float> values = model.read(matrix);
    return Doubles(values.begin(), values.end());
  };
  const auto weights = [&](const Step& step) {
    return to_floats(model.dtype(), seeded_weight(step, model.dtype()));
  };
  const Network& network = model.network();
  std::vector<double> found;
  for (const Doubles& expected :
       reference_gradients(network, reference_values(network, doubles(model.input()), weights),
                           doubles(model.grad_output()), weights)) {
    found.push_back(decibels(noise_ratio(expected, model.read(model.gradients().at(found.size())))));
  }
  return found;
}

std::string refusal(const Network& network, const ModelOptions& options) {
  try {
    const Model model(nullptr, network, options);
  } catch (const UnsupportedRecipe& reason) {
    return reason.what();
  } catch (const UnsupportedMatmul& reason) {
    return reason.what();
  }
  return "";
}

// An older toolkit refuses them, which RefuseWhatBreaksARule checks.
bool has_row_scales() { return CUDART_VERSION >= 12090; }

TEST(GpuModels, MatchFp64InFp32AtRaggedSizes) {
  const Stream stream;
  std::vector<Network> networks{find_network("transformer_block", 2, 24, 1), find_network("linear", 1, 1, 1)};
  for (const char* activation : {"relu", "sigmoid", "leakyrelu", "relu6", "gelu", "silu", "hardswish"})
    networks.push_back(find_network(std::string("ln_linear_") + activation, 3, 21, 37));
  NetworkBuilder gated(3, 1, 21);
  const std::size_t opened = gated.activate(Activation::silu, gated.linear(NetworkBuilder::kInput, 37));
  gated.linear(gated.multiply(opened, gated.linear(NetworkBuilder::kInput, 37)), 21);
  networks.push_back(gated.network());
  for (const Network& network : networks) {
    Model model(stream, network, training("baseline", DType::fp32));
    train_once(model);
    EXPECT_GT(decibels(output_noise(model)), 120);
    EXPECT_THAT(against_fp64(model), testing::Each(testing::Gt(115)));
  }
}

TEST(GpuModels, AttendWithHeadsWiderThanABlock) {
  constexpr std::size_t kWidth = std::size_t{kAttentionHeads} * 261;
  const shim::ScopedSettings order({.reversed = true});
  Model model(nullptr, {1, kAttentionTokens, {{Operation::attention, 0, 3 * kWidth, kWidth}}},
              training("baseline", DType::fp32));
  train_once(model);
  EXPECT_GT(decibels(output_noise(model)), 120);
  EXPECT_GT(against_fp64(model).at(0), 115);
}

TEST(GpuModels, HaveEachRecipesAccuracyAndSize) {
  // Rounding to bf16's 8 bits, and then each format's steps across uniform weights and normal inputs.
  const struct {
    const char* name;
    double sqnr;
    double bits;
  } recipes[] = {{"baseline", 55.6, 16},      {"int8wo", 47.4, 8.125},    {"float8wo", 32.6, 8.125},
                 {"int4wo-32", 24.2, 5},      {"int4wo-64", 23.9, 4.5},   {"int4wo-128", 23.7, 4.25},
                 {"int4wo-256", 23.6, 4.125}, {"int8dq", 41.9, 8.125},    {"float8dq", 29, 8},
                 {"float8dq-tensor", 29, 8},  {"float8dq-row", 29, 8.125}};
  for (const auto& [name, sqnr, bits] : recipes) {
    if (name == std::string_view("float8dq-row") && !has_row_scales()) continue;
    for (const std::size_t rows : {kMostFusedRows / 4, kMostFusedRows + 1}) {
      SCOPED_TRACE(testing::Message() << name << ", " << rows << " rows");
      Model model(nullptr, find_network("linear", rows, 256, 32), inference(name));
      model.forward();
      EXPECT_NEAR(decibels(output_noise(model)), sqnr, 1.2);
      EXPECT_NEAR(model.weight_bytes(), bits * 256 * 32 / 8, 4);
    }
  }
}

TEST(GpuModels, RunEveryDenseRecipeAboveItsFloorFromAGraph) {
  const Stream stream;
  DType dtype = DType::bf16;
  for (const RecipeName& recipe : recipe_names()) {
    SCOPED_TRACE(recipe.quantization);
    if (recipe.sparsity != "none") {
      EXPECT_THAT([&] { inference_layers(recipe); },
                  testing::ThrowsMessage<UnsupportedRecipe>(HasSubstr("no GPU kernel for the sparsity")));
      continue;
    }
    if (recipe.quantization == "float8dq-row" && !has_row_scales()) continue;
    dtype = dtype == DType::bf16 ? DType::fp16 : DType::bf16;
    Model model(stream, find_network("transformer_block", 1, 16, 1), inference(recipe.quantization, dtype));
    const Graph graph(stream, [&] { model.forward(); });
    model.spoil_results();
    EXPECT_TRUE(std::isnan(output_noise(model)));
    graph.replay();
    EXPECT_GT(decibels(worse(output_noise(model), layer_noise(model))), recipe.sqnr_floor);
  }
}

TEST(GpuModels, HoldOnlyPackedWeightsAndLiveValues) {
  const auto bytes_of = [](const Network& network, const ModelOptions& options) {
    const std::uint64_t before = allocated_device_bytes();
    const Model model(nullptr, network, options);
    return allocated_device_bytes() - before;
  };
  EXPECT_EQ(bytes_of(find_network("linear", 1, 256, 64), inference("int4wo-64")),
            256 * 64 * 9 / 16 + 2 * (256 + 64));
  const Network block = find_network("transformer_block", 8, 32, 1);
  ModelOptions keeping = inference("baseline");
  keeping.passes = Passes::forward;
  // The values have 19 K columns in all, and share buffers of K, K, 3 K, 4 K and 4 K.
  EXPECT_EQ(bytes_of(block, keeping) - bytes_of(block, inference("baseline")),
            std::size_t{19 - 13} * 32 * block.rows() * 2);
}

TEST(GpuModels, TheChecksSeeALayerThatComputesNothing) {
  struct Zeros : Linear {
    explicit Zeros(std::size_t size) : bytes(size) {}
    [[nodiscard]] std::size_t weight_bytes() const override { return 0; }
    void forward(const void* /*x*/, void* y) override { fill_bytes(y, 0, bytes, nullptr); }
    std::size_t bytes;
  };
  const auto zeros = [](Engine&, const LinearSizes& sizes, const HostBytes&) {
    return std::make_unique<Zeros>(2 * sizes.rows * sizes.outputs);
  };
  Model model(nullptr, find_network("transformer_block", 1, 16, 1), {DType::bf16, zeros});
  model.forward();
  EXPECT_LT(output_noise(model), 0.5) << "the residual connections hide it";
  EXPECT_EQ(layer_noise(model), 1);
}

TEST(GpuTraining, CastsWhatEachRecipeSays) {
  // Two e4m3 operands give about 28.6 dB, an e5m2 with an e4m3 24.6, and bf16's rounding alone 55.6.
  const struct {
    const char* name;
    double output, grad_input, grad_weight;
  } recipes[] = {{"baseline", 55.6, 55.6, 55.6},   {"disabled", 55.6, 55.6, 55.6},
                 {"tensorwise", 28.8, 24.8, 24.6}, {"axiswise", 29, 26, 26},
                 {"rowwise", 28.6, 28.6, 28.6},    {"rowwise_with_gw_hp", 28.6, 28.6, 55.6}};
  const Stream stream;
  for (const auto& [name, output, grad_input, grad_weight] : recipes) {
    SCOPED_TRACE(name);
    const std::string_view text = name;
    if ((text == "axiswise" || text.starts_with("rowwise")) && !has_row_scales()) continue;
    Model model(stream, find_network("linear", 80, 48, 96), training(name));
    model.forward();
    seed_grad_output(model);
    Graph(stream, [&] { model.backward(); }).replay();
    EXPECT_NEAR(decibels(output_noise(model)), output, 1);
    const std::vector<double> found = against_fp64(model);
    EXPECT_THAT(
        found, testing::ElementsAre(testing::DoubleNear(grad_input, 1), testing::DoubleNear(grad_weight, 1)));
    EXPECT_NEAR(decibels(gradient_noise(model)), std::ranges::min(found), 0.01);
  }
}

TEST(GpuTraining, TrainsABlockInFloat8AfterAutotuning) {
  const Stream stream;
  Model model(stream, find_network("transformer_block", 2, 32, 1), training("tensorwise"));
  model.autotune();
  train_once(model);
  const std::vector<double> found = against_fp64(model);
  EXPECT_THAT(found, testing::Each(testing::Gt(kFloat8GradientFloor)));
  model.backward();
  EXPECT_EQ(against_fp64(model), found) << "a backward pass leaves what the forward pass saved";
  model.spoil_results();
  EXPECT_TRUE(std::isnan(gradient_noise(model)));
}

TEST(GpuModels, RefuseWhatBreaksARule) {
  const auto linear = [](int m, int k, int n) { return find_network("linear", m, k, n); };
  EXPECT_THAT(refusal(linear(1, 12, 8), inference("int4wo-32")),
              HasSubstr("K to be a multiple of 8, and it is 12"));
  EXPECT_THAT(refusal(linear(1, 8, 8), inference("int8wo", DType::fp32)), HasSubstr("not in fp32"));
  EXPECT_THAT(refusal(linear(1, 8, 12), inference("int8dq")), HasSubstr("N to be a multiple of 8"));
  EXPECT_THAT(refusal(linear(1, 131072, 8), inference("int8dq")), HasSubstr("could overflow"));
  EXPECT_THAT(refusal(linear(1, 24, 16), inference("float8dq")), HasSubstr("K to be a multiple of 16"));
  EXPECT_THAT(refusal(linear(16, 16, 24), training("tensorwise")), HasSubstr("N to be a multiple of 16"));
  EXPECT_THAT(refusal(linear(24, 16, 16), training("tensorwise")), HasSubstr("M to be a multiple of 16"));
  const TrainingOptions forward_only{find_training_recipe({"tensorwise"}), true, false};
  EXPECT_EQ(refusal(linear(3, 16, 16), {DType::bf16, training_layers(forward_only), Passes::forward}), "");
  EXPECT_THAT(refusal(linear(3, 16, 16), training("rowwise_with_gw_hp")),
              testing::Conditional(has_row_scales(), testing::IsEmpty(), HasSubstr("CUDA 12.9")));

  const shim::ScopedSettings older({shim::a100()});
  for (const ModelOptions& options : {inference("float8dq"), inference("float8dq-row"), training("rowwise")})
    EXPECT_THAT(refusal(linear(16, 16, 16), options), HasSubstr("needs compute capability 8.9"));
  for (const char* recipe : {"baseline", "float8wo", "int8dq"})
    EXPECT_EQ(refusal(linear(1, 16, 16), inference(recipe)), "");
}

}  // namespace
}  // namespace pawl::kernels::cuda
