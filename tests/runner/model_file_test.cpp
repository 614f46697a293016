#include "runner/torchao/model_file.h"

#include <gtest/gtest.h>

#include "tests/input_errors.h"

namespace pawl::runner {
namespace {

using testing::ElementsAre;
using Words = std::vector<std::string>;

constexpr const char* kOneModel = "model_params: [{matrix_shapes: [{name: llama}]}]\n";

Words shapes_of(const std::string& entry) {
  const ShapeSet set = read_shapes(YamlValue::parse(entry, "m.yml"));
  Words texts;
  for (const Shape& shape : set.make()) texts.push_back(shape.text());
  EXPECT_EQ(set.size, static_cast<double>(texts.size())) << entry;
  return texts;
}

Words pairs_of(const std::string& recipes, const std::string& sparsities) {
  const std::string text = "quantization_config_recipe_names: " + recipes +
                           "\nsparsity_config_recipe_names: " + sparsities + "\n" + kOneModel;
  Words texts;
  for (const RecipePair& pair : parse_model_file(text, "m.yml").recipes)
    texts.push_back(pair.recipe.text + "/" + pair.sparsity);
  return texts;
}

// Its keys start on line 3.
ModelEntry entry_with(const std::string& keys) {
  return parse_model_file("model_params:\n- matrix_shapes: [{name: llama}]\n  " + keys, "m.yml")
      .entries.at(0);
}

std::string entry_error(const std::string& keys) {
  return refusal_of([&] { return entry_with(keys); });
}

std::string file_error(const std::string& keys) {
  return refusal_of([&] { return parse_model_file(kOneModel + keys, "m.yml"); });
}

TEST(Shapes, OfModels) {
  EXPECT_THAT(shapes_of("name: llama"),
              ElementsAre("16384x8192x1280", "16384x1024x8192", "16384x8192x7168", "16384x3584x8192"));
  EXPECT_THAT(shapes_of("name: llama4"),
              ElementsAre("16384x8192x5120", "16384x8192x8192", "16384x8192x1024", "128000x8192x5120",
                          "128000x8192x8192", "128000x8192x1024"));
  EXPECT_THAT(shapes_of("name: deepseek_v3_236b"),
              ElementsAre("16384x1536x5120", "16384x7168x7168", "128000x1536x5120", "128000x7168x7168"));
  EXPECT_THAT(shapes_of("name: deepseek_v3_671b"),
              ElementsAre("16384x2048x7168", "16384x7168x7168", "128000x2048x7168", "128000x7168x7168"));
  EXPECT_THAT(shapes_of("name: qwen3_32b"),
              ElementsAre("16384x5120x5120", "16384x5120x640", "128000x5120x5120", "128000x5120x640"));
  EXPECT_THAT(shapes_of("name: gemma3_27b"),
              ElementsAre("16384x4096x4096", "16384x4096x1024", "128000x4096x4096", "128000x4096x1024"));
}

TEST(Shapes, OfPowers) {
  const std::string range = ", min_power: 1, max_power: 2}";
  EXPECT_THAT(shapes_of("{name: pow2" + range), ElementsAre("2x2x2", "4x4x4"));
  EXPECT_THAT(shapes_of("{name: pow2_extended" + range), ElementsAre("2x2x2", "3x3x3", "4x4x4", "6x6x6"));
  EXPECT_THAT(shapes_of("{name: sweep" + range),
              ElementsAre("2x2x2", "2x2x4", "2x4x2", "2x4x4", "4x2x2", "4x2x4", "4x4x2", "4x4x4"));
  EXPECT_THAT(shapes_of("{name: small_sweep" + range), ElementsAre("2x2x2", "2x2x4", "2x4x4", "4x4x4"));
}

TEST(Shapes, HaveTorchaosDefaultPowers) {
  EXPECT_EQ(shapes_of("name: pow2").size(), 5);
  EXPECT_EQ(shapes_of("name: pow2_extended").back(), "24576x24576x24576");
  EXPECT_EQ(shapes_of("name: sweep").size(), 512);
  EXPECT_EQ(shapes_of("name: sweep").front(), "256x256x256");
  EXPECT_EQ(shapes_of("name: small_sweep").size(), 35);
}

TEST(Shapes, AreListedInEitherSpelling) {
  EXPECT_THAT(shapes_of("{name: custom, shapes: [[1, 2, 16_384], 4X5x6,]}"),
              ElementsAre("1x2x16384", "4x5x6"));
}

TEST(Shapes, RefusalsNameTheLineAndTheRemedy) {
  const auto error = [](const std::string& entry) { return refusal_of([&] { return shapes_of(entry); }); };
  EXPECT_THAT(error("name: lama"), Mentions("m.yml:1", "did you mean 'llama'"));
  EXPECT_THAT(error("name: custom"), Mentions("m.yml:1", "shapes: [["));
  EXPECT_THAT(error("name: custom\nshapes: [1, 2, 3]"), Mentions("m.yml:2", "[[M, K, N]]"));
  for (const std::string shape :
       {"[1, 2]", "[1, 2, 3, 4]", "[0, 2, 3]", "[1, -2, 3]", "[1.5, 2, 3]", "[1, 2, 99999999999]"})
    EXPECT_THAT(error("name: custom\nshapes:\n- " + shape), Mentions("m.yml:3", "three whole numbers"));
  EXPECT_THAT(error("name: pow2\nmax_power: 5"), Mentions("m.yml:2", "min_power is 10"));
  EXPECT_THAT(error("name: pow2\nmax_power: 64"), Mentions("m.yml:2", "exponent"));
  EXPECT_THAT(error("name: pow2\nmin_power: ten"), Mentions("m.yml:2", "whole number"));
}

TEST(RecipePairs, StartWithTheBaselineAndHoldNothingTwice) {
  EXPECT_THAT(pairs_of("", ""), ElementsAre("baseline/none"));
  EXPECT_THAT(pairs_of("[int8wo, Baseline, int8wo]", "[null, None]"),
              ElementsAre("baseline/none", "int8wo/none"));
}

TEST(RecipePairs, GiveSparsityOnlyToTheRecipesThatTakeIt) {
  EXPECT_THAT(pairs_of("[int4wo-32, marlin, float8dq-row]", "[semi-sparse, block]"),
              ElementsAre("baseline/none", "int4wo-32/none", "marlin/none", "float8dq-row/none",
                          "marlin/semi-sparse", "float8dq-row/semi-sparse", "baseline/block"));
  EXPECT_THAT(pairs_of("[int8wo]", "['2:4']"), ElementsAre("baseline/none", "int8wo/none", "baseline/2:4"));
}

TEST(ModelFile, HasTorchaosDefaults) {
  const ModelFile file = parse_model_file(kOneModel, "m.yml");
  EXPECT_FALSE(file.is_training);
  EXPECT_EQ(file.output_dir, "benchmarks/microbenchmarks/results");
  EXPECT_EQ(file.entries.at(0).model.text, "linear");
  EXPECT_EQ(file.entries.at(0).params,
            (TextMap{{"dtype", "bf16"}, {"device", "cpu"}, {"compile_mode", "default"}}));
}

TEST(ModelFile, MeasuresBothWaysWhereOnlyACompileModeIsGiven) {
  EXPECT_THAT(entry_with("").modes, ElementsAre("eager"));
  EXPECT_THAT(entry_with("use_torch_compile: True").modes, ElementsAre("compiled"));
  EXPECT_THAT(entry_with("torch_compile_mode: max-autotune").modes, ElementsAre("eager", "compiled"));
  EXPECT_THAT(entry_with("torch_compile_mode: max-autotune\n  use_torch_compile: false").modes,
              ElementsAre("eager"));
}

TEST(ModelFile, ReadsDtypesAndDevicesAsPyTorchSpellsThem) {
  for (const std::string dtype : {"torch.float32", "float32", "torch.float", "fp32"})
    EXPECT_EQ(entry_with("high_precision_dtype: " + dtype).params.at("dtype"), "fp32");
  EXPECT_EQ(entry_with("device: CUDA:1").params.at("device"), "cuda:1");
}

TEST(ModelFile, AnEntrysScalingWinsOverTheFiles) {
  const ModelFile file = parse_model_file(R"(
benchmark_mode: training
scaling_granularity: axiswise
use_fast_accum: false
model_params:
- {matrix_shapes: [{name: llama}]}
- {matrix_shapes: [{name: llama}], scaling_granularity: tensorwise})",
                                          "m.yml");
  EXPECT_EQ(file.entries.at(0).params.at("scaling_granularity"), "rowwise");
  EXPECT_EQ(file.entries.at(1).params.at("scaling_granularity"), "tensorwise");
  EXPECT_EQ(file.entries.at(1).params.at("use_fast_accum"), "false");
}

TEST(ModelFile, RefusalsNameTheLineAndTheRemedy) {
  EXPECT_THAT(entry_error("model_typ: linear"), Mentions("m.yml:3", "did you mean 'model_type'"));
  EXPECT_THAT(entry_error("compile: max-autotune"), Mentions("m.yml:3", "use_torch_compile"));
  EXPECT_THAT(entry_error("output_dir: out"), Mentions("m.yml:3", "top level"));
  EXPECT_THAT(entry_error("device: cude"), Mentions("m.yml:3", "did you mean 'cuda'"));
  EXPECT_THAT(entry_error("high_precision_dtype: torch.bfloat"), Mentions("m.yml:3", "torch.bfloat16"));
  EXPECT_THAT(entry_error("enable_profiler: maybe"), Mentions("m.yml:3", "true or false"));
  EXPECT_THAT(file_error("device: cpu"), Mentions("m.yml:2", "into each entry"));
  EXPECT_THAT(file_error("benchmark_mode: train"), Mentions("m.yml:2", "did you mean 'training'"));
  EXPECT_THAT(file_error("sparsity_config_recipe_names: [random]"), Mentions("m.yml:2", "semi-sparse"));
  EXPECT_THAT(file_error("quantization_config_recipe_names: int8wo, int8dq"),
              Mentions("m.yml:2", "write a list"));
  EXPECT_THAT(file_error("benchmark_mode: training\nscaling_type_input: static"),
              Mentions("m.yml:3", "dynamic"));
  EXPECT_THAT(file_error("pawl: 2"), Mentions("m.yml:2", "upgrade"));
}

}  // namespace
}  // namespace pawl::runner
