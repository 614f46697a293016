// The rules that the runner follows only for model cases and PyTorch's parameters.
#pragma once

#include <optional>
#include <string>

#include "runner/plan/catalog.h"
#include "runner/plan/grid.h"

namespace pawl::runner {

// These two tell a misspelt name from a real one that an engine cannot run, which is only skipped. Each
// throws InputError unless the name is a script, one of torchao's, or one that the benchmark lists.
void check_model_name(const Located& model, const Benchmark& benchmark);
void check_recipe_name(const Located& recipe, const Benchmark& benchmark);

// Words a model's failed check in decibels, as its users think of the ratio of noise to signal. Returns
// nothing for any other case.
[[nodiscard]] std::optional<std::string> sqnr_failure(const CaseResult& result, double error, double bound);

// Undoes a forced `compile_mode` on a case that is not compiled. `unforced` holds the case's own parameters.
void reset_unused_compile_mode(TextMap& params, const TextMap& unforced, const Benchmark& benchmark);

// Returns the key of the cases that one shard must run together, because a row of a model file's CSV joins
// several modes or passes of one shape.
[[nodiscard]] CaseId model_shard_group(const CaseId& id);

}  // namespace pawl::runner
