// How a case's parameters name a recipe, and which cases share a baseline. The recipe tables and the
// dashboard both group by this.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/results/run.h"

namespace pawl::report {

// Recipes are compared only if they agree on these parameters, on the shape and on the back end.
inline constexpr std::array kRecipeSetupParams{"model",        "dtype", "device", "mode",
                                               "compile_mode", "pass",  "text"};

struct RecipeCase {
  CaseId setup;  // The case's name, with those of kRecipeSetupParams that it has.
  std::string shape;
  std::string backend;
  std::string title;  // The recipe, its sparsity and any parameter that is left, as in "int8wo + 2:4".
  bool is_baseline = false;
};

// Removes the parameter, and returns its value or empty text.
[[nodiscard]] std::string take_param(TextMap& params, const std::string& name);

// Gives nothing for a case without a recipe and a shape.
[[nodiscard]] std::optional<RecipeCase> recipe_case_of(const CaseId& id);

// Gives a valid metric of a case that ran to its end, even with a wrong answer. `result` may be null.
[[nodiscard]] const Metric* recipe_metric(const CaseResult* result, const std::string& name);

// Divides a case's metric by the baseline's. Either case may be null.
[[nodiscard]] std::optional<double> ratio_to_baseline(const CaseResult* result, const CaseResult* baseline,
                                                      const std::string& name);

}  // namespace pawl::report
