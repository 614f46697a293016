#include "runner/plan/builtins.h"

#include <algorithm>

#include "core/text/text.h"
#include "runner/plan/collect.h"
#include "runner/plan/entries.h"

namespace pawl::runner {
namespace {

constexpr const char* kTorchSuite = "built-in-torch";

// This entry has no suite, and so stands for every built-in benchmark.
BenchmarkEntry builtin_entry() { return {.name = "built-in"}; }

bool has_case_named(const Plan& plan, const std::string& glob) {
  const auto fits = [&](const PlannedCase& planned) { return planned.empty_result.id.matches(glob); };
  return std::ranges::any_of(plan.cases, fits);
}

// A wildcard counts as matched if there is a command, whose cases are not known yet.
std::vector<std::string> unmatched_globs(std::vector<std::string> globs, const Plan& plan) {
  std::erase_if(globs, [&](const std::string& glob) {
    return has_case_named(plan, glob) || (!plan.commands.empty() && glob.find_first_of("*?") != npos);
  });
  return globs;
}

bool has_torch_backend(const TextMap& params) {
  return params.contains("backend") && params.at("backend") == kTorchTag;
}

bool is_torch_case(const PlannedCase& planned) {
  return contains(planned.empty_result.tags, kTorchTag) || has_torch_backend(planned.empty_result.id.params);
}

bool asks_for_torch(const CaseQuery& query) {
  return contains(query.tags, kTorchTag) || query.models.engine.value_or(Engine::native) != Engine::native ||
         has_torch_backend(query.params);
}

// Native models and operators have no `backend` to force, so `backend=torch` chooses the engine instead,
// unless the project's own benchmarks may give that value a meaning.
Engine engine_asked_for(const CaseQuery& query, const Plan& plan) {
  const auto has_own_torch_backend = [](const PlannedCase& planned) {
    return !contains(planned.empty_result.tags, kTorchTag) &&
           contains(planned.benchmark->parameters(), "backend") &&
           planned.benchmark->accepts("backend", kTorchTag);
  };
  const bool means_engine = has_torch_backend(query.params) && plan.commands.empty() &&
                            std::ranges::none_of(plan.cases, has_own_torch_backend);
  return query.models.engine.value_or(means_engine ? Engine::torch : Engine::both);
}

}  // namespace

std::vector<BenchmarkEntry> default_builtin_entries(const CaseQuery& query, Scope scope) {
  if (!fs::exists(builtin_worker())) {
    if (scope == Scope::workers && asks_for_torch(query)) return {};
    throw InputError(
        "pawl.yml names no benchmarks for this run, and this pawl has no built-in ones; add yours under "
        "'benchmarks:', or have `pawl init` look for them");
  }
  if (scope == Scope::workers) return {builtin_entry()};
  const std::string suite = query.nightly ? "nightly" : "quick";
  return {BenchmarkEntry{.suite = suite, .name = suite}};
}

void add_builtins_named(const std::vector<std::string>& globs, const CaseQuery& query,
                        const Checkout& checkout, Plan& plan) {
  std::vector<std::string> unmatched = unmatched_globs(globs, plan);
  if (unmatched.empty() || !fs::exists(builtin_worker())) return;
  const Plan builtins = collect_cases({builtin_entry()}, Scope::workers, query, checkout);
  std::erase_if(unmatched, [&](const std::string& glob) { return !has_case_named(builtins, glob); });
  if (unmatched.empty()) return;
  if (unmatched.size() == globs.size()) plan = {};
  plan.selection.suites.push_back(builtin_entry().name);
  for (const PlannedCase& planned : builtins.cases) {
    if (Selection{.globs = unmatched}.includes(planned.empty_result)) plan.cases.push_back(planned);
  }
}

void add_torch_cases(const std::vector<std::string>& globs, const CaseQuery& query, const Checkout& checkout,
                     Plan& plan) {
  const bool wants_all = asks_for_torch(query) && std::ranges::none_of(plan.cases, is_torch_case);
  const std::vector<std::string> unmatched = unmatched_globs(globs, plan);
  if (!wants_all && unmatched.empty()) return;
  Plan torch;
  try {
    torch = collect_torch_cases(kTorchSuite, query, checkout);
  } catch (const EnvironmentError&) {
    // Without a usable Python, a misspelt name must still be reported as misspelt.
    if (wants_all) throw;
  }
  for (const PlannedCase& planned : torch.cases) {
    if (!wants_all && !Selection{.globs = unmatched}.includes(planned.empty_result)) continue;
    add_once(plan.selection.suites, kTorchSuite);
    plan.cases.push_back(planned);
  }
}

void select_engine(const CaseQuery& query, Plan& plan) {
  if (const Engine engine = engine_asked_for(query, plan); engine != Engine::both)
    add_once(plan.selection.tags, std::string(engine == Engine::native ? "!" : "") + kTorchTag);
}

}  // namespace pawl::runner
