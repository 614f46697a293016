// Block sparsity: the 64x64 blocks that are not all zeros, unquantized, in compressed rows.
#include "kernels/quant/dynamic/linear.h"
#include "kernels/quant/prune.h"
#include "kernels/quant/recipe_name.h"

namespace pawl::kernels {

Recipe block_sparse(const RecipeName& /*name*/) {
  return {.prune = prune_blocks, .pack = [](const DenseWeights& weights) {
            return pack_strips(weights, {exact_code(weights.dtype), StripPattern::blocks});
          }};
}

}  // namespace pawl::kernels
