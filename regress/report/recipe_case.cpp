#include "regress/report/recipe_case.h"

#include <fmt/core.h>

#include "core/results/units.h"

namespace pawl::report {

std::string take_param(TextMap& params, const std::string& name) {
  const auto node = params.extract(name);
  return node ? node.mapped() : "";
}

std::optional<RecipeCase> recipe_case_of(const CaseId& id) {
  if (!id.params.contains("recipe") || !id.params.contains("shape")) return std::nullopt;
  TextMap rest = id.params;
  RecipeCase recipe;
  recipe.setup.name = id.name;
  for (const char* name : kRecipeSetupParams) recipe.setup.params.insert(rest.extract(name));
  recipe.shape = take_param(rest, "shape");
  recipe.backend = take_param(rest, "backend");
  recipe.title = take_param(rest, "recipe");
  const std::string sparsity = take_param(rest, "sparsity");
  recipe.is_baseline = recipe.title == "baseline" && sparsity.empty();
  if (!sparsity.empty())
    recipe.title = recipe.title == "baseline" ? sparsity : recipe.title + " + " + sparsity;
  for (const auto& [name, value] : rest) recipe.title += fmt::format(" {}={}", name, value);
  return recipe;
}

const Metric* recipe_metric(const CaseResult* result, const std::string& name) {
  if (result == nullptr || (result->status != Status::ok && result->status != Status::inaccurate))
    return nullptr;
  const auto found = result->metrics.find(name);
  return found != result->metrics.end() && is_valid(name, found->second) ? &found->second : nullptr;
}

std::optional<double> ratio_to_baseline(const CaseResult* result, const CaseResult* baseline,
                                        const std::string& name) {
  const Metric* own = recipe_metric(result, name);
  const Metric* base = recipe_metric(baseline, name);
  if (own == nullptr || base == nullptr || base->value == 0) return std::nullopt;
  const std::optional<double> factor = conversion_factor(own->unit, base->unit);
  return factor ? std::optional(own->value * *factor / base->value) : std::nullopt;
}

}  // namespace pawl::report
