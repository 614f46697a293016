// Tells a misspelt recipe or model from a real one that an engine cannot run, which is only skipped.
#pragma once

#include "runner/plan/catalog.h"
#include "runner/plan/grid.h"

namespace pawl::runner {

// Each throws InputError unless the name is a script, one of torchao's, or one that the benchmark lists.
void check_model_name(const Located& model, const Benchmark& benchmark);
void check_recipe_name(const Located& recipe, const Benchmark& benchmark);

}  // namespace pawl::runner
