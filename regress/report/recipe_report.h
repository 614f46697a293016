// Recipes side by side: how much faster, smaller and less accurate than the baseline.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"
#include "core/text/output_format.h"

namespace pawl::report {

// Renders, for each model, mode and pass among the results, the speedups by shape and recipe with their
// geometric means, size and accuracy by recipe, and why a figure is absent. `format` is table or markdown.
// Empty if no result is a model's.
[[nodiscard]] std::string render_recipes(const std::vector<CaseResult>& results, Format format);

}  // namespace pawl::report
