#include "runner/torchao/conventions.h"

#include <fmt/core.h>
#include <cmath>
#include <regex>

#include "core/text/text.h"
#include "runner/torchao/model_file.h"

namespace pawl::runner {
namespace {

// A worker may have values of its own, beyond torchao's.
std::vector<std::string> with_listed_values(std::vector<std::string> names, const std::string& parameter,
                                            const Benchmark& benchmark) {
  for (const CaseId& id : benchmark.cases) {
    if (const auto value = id.params.find(parameter); value != id.params.end())
      add_once(names, value->second);
  }
  if (const auto choices = benchmark.choices.find(parameter); choices != benchmark.choices.end()) {
    for (const std::string& choice : choices->second) {
      if (!needs_torch(choice)) add_once(names, choice);
    }
  }
  return names;
}

bool is_torchao_recipe(const std::string& name) {
  constexpr std::size_t kLongestName = 100;
  static const std::regex kRecipes(
      "int8wo|int8dq(_prefill_wo_decode)?|int4wo-(32|64|128|256)(-hqq)?|float8wo|float8dq(-tensor|-row)?|fp6|"
      "(sparse-)?marlin([-_]qqq)?|uintx-[1-8]-[0-9]+(-hqq)?|int8adq-int4w-symm|gemlitewo(-[48](-[0-9]+)?)?|"
      "int8_dynamic_activation_intx_weight-[1-8]--?[0-9]+(-\\w*)?|float8(-tensor|-row)?|"
      "(float8[-_])?(tensorwise|rowwise|rowwise_with_gw_hp|axiswise|disabled)");
  return name.size() <= kLongestName && std::regex_match(name, kRecipes);
}

}  // namespace

void check_model_name(const Located& model, const Benchmark& benchmark) {
  std::vector<std::string> known{"linear", "transformer_block", "ln_linear"};
  for (const char* activation : {"relu", "sigmoid", "leakyrelu", "relu6", "gelu", "silu", "hardswish"})
    known.push_back(std::string("ln_linear_") + activation);
  if (needs_torch(model.text) || contains(known, model.text)) return;
  known = with_listed_values(std::move(known), "model", benchmark);
  if (!contains(known, model.text))
    throw InputError(model.place,
                     unknown_word("model", model.text, known) + "; or give FILE.py or hf:OWNER/NAME");
}

void check_recipe_name(const Located& recipe, const Benchmark& benchmark) {
  if (recipe.text == kBaselineRecipe || needs_torch(recipe.text) || is_torchao_recipe(recipe.text)) return;
  const std::vector<std::string> known =
      with_listed_values({"int8wo", "int8dq", "int4wo-32", "int4wo-64", "int4wo-128", "int4wo-256",
                          "float8wo", "float8dq", "float8"},
                         "recipe", benchmark);
  if (!contains(known, recipe.text))
    throw InputError(recipe.place, unknown_word("recipe", recipe.text, known) + "; or give FILE.py");
}

std::optional<std::string> sqnr_failure(const CaseResult& result, double error, double bound) {
  if (!contains(result.tags, "model") || !result.metrics.contains("sqnr") || !std::isfinite(error))
    return std::nullopt;
  return fmt::format("an SQNR of {:.1f} dB is below the floor of {:.1f} dB", 20 * std::log10(1 / error),
                     20 * std::log10(1 / bound));
}

void reset_unused_compile_mode(TextMap& params, const TextMap& unforced, const Benchmark& benchmark) {
  if (!params.contains("compile_mode") || !params.contains("mode") || params.at("mode") == "compiled") return;
  const auto option = benchmark.options.find("compile_mode");
  params["compile_mode"] = option != benchmark.options.end() ? option->second : unforced.at("compile_mode");
}

CaseId model_shard_group(const CaseId& id) { return {id.name, {{"shape", id.params.at("shape")}}}; }

}  // namespace pawl::runner
