// int8 weights with a scale for each output, times an input that gets int8 codes and a scale for each row.
#include "kernels/quant/dynamic/linear.h"
#include "kernels/quant/prune.h"
#include "kernels/quant/recipe_name.h"

namespace pawl::kernels {

Recipe int8dq(const RecipeName& name) {
  Recipe recipe;
  StripFormat format{.code = StripCode::int8};
  if (name.sparsity == "semi-sparse") {
    recipe.prune = prune_two_of_four;
    format.pattern = StripPattern::two_of_four;
  }
  recipe.pack = [format](const DenseWeights& weights) { return pack_strips(weights, format); };
  return recipe;
}

}  // namespace pawl::kernels
