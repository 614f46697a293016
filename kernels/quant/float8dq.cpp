// e4m3 weights times an input that is rounded to float8, with one scale for each tensor or for each row.
#include "kernels/quant/dynamic/linear.h"
#include "kernels/quant/prune.h"
#include "kernels/quant/recipe_name.h"

namespace pawl::kernels {

Recipe float8dq(const RecipeName& name) {
  Recipe recipe;
  StripFormat format{.code = StripCode::e4m3, .per_tensor = name.quantization != "float8dq-row"};
  if (name.sparsity == "semi-sparse") {
    recipe.prune = prune_two_of_four;
    format.pattern = StripPattern::two_of_four;
    // torchao's benchmarks have one sparse float8 kernel, with e5m2 inputs and a scale for each row.
    format.input_format = Float8::e5m2;
    format.per_tensor = name.quantization == "float8dq-tensor";
  }
  recipe.pack = [format](const DenseWeights& weights) { return pack_strips(weights, format); };
  return recipe;
}

}  // namespace pawl::kernels
