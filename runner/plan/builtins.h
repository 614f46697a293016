// Decides when pawl's own benchmarks, native or PyTorch, join a plan.
#pragma once

#include <string>
#include <vector>

#include "runner/plan/collect.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// Returns the entries for a project that configures none. Throws InputError if this pawl was built without
// its native benchmarks, unless the query searches for PyTorch's.
[[nodiscard]] std::vector<BenchmarkEntry> default_builtin_entries(const CaseQuery& query, Scope scope);

// Adds the native cases that a glob names, where no case of the project matches that glob.
void add_builtins_named(const std::vector<std::string>& globs, const CaseQuery& query,
                        const Checkout& checkout, Plan& plan);

// Adds PyTorch's cases to a search that asks for them, or that names what no other worker has.
void add_torch_cases(const std::vector<std::string>& globs, const CaseQuery& query, const Checkout& checkout,
                     Plan& plan);

// Turns the engine that the query asks for into a tag of the selection, so that the other engine's stored
// cases do not count as missing.
void select_engine(const CaseQuery& query, Plan& plan);

}  // namespace pawl::runner
