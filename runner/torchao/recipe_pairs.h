// Pairs a model file's quantization recipes with its sparsities.
#pragma once

#include <string>
#include <vector>

#include "runner/plan/grid.h"

namespace pawl::runner {

inline constexpr const char* kBaselineRecipe = "baseline";
inline constexpr const char* kNoSparsity = "none";

// A recipe and a sparsity, both as the file writes them.
struct RecipePair {
  Located recipe;
  std::string sparsity = kNoSparsity;
};

// Returns the pairs that torchao runs: the baseline, each recipe dense, and each sparsity with the recipes
// that take it. Throws InputError.
[[nodiscard]] std::vector<RecipePair> pair_recipes(std::vector<Located> recipes,
                                                   const std::vector<Located>& sparsities);

}  // namespace pawl::runner
