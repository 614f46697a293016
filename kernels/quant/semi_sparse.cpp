// 2:4 sparsity: two weights of every four, unquantized, and two bits each for their positions.
#include "kernels/quant/dynamic/linear.h"
#include "kernels/quant/prune.h"
#include "kernels/quant/recipe_name.h"

namespace pawl::kernels {

Recipe semi_sparse(const RecipeName& /*name*/) {
  return {.prune = prune_two_of_four, .pack = [](const DenseWeights& weights) {
            return pack_strips(weights, {exact_code(weights.dtype), StripPattern::two_of_four});
          }};
}

}  // namespace pawl::kernels
