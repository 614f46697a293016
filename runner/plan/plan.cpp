#include "runner/plan/plan.h"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "core/process/secrets.h"
#include "runner/machine/hardware.h"
#include "runner/plan/apply_selection.h"
#include "runner/plan/builtins.h"
#include "runner/plan/collect.h"
#include "runner/plan/cuda_cases.h"
#include "runner/plan/entries.h"
#include "runner/profiles/profiling.h"
#include "runner/python/prefix.h"
#include "runner/torchao/cases.h"

namespace pawl::runner {
namespace {

struct Patterns {
  std::vector<BenchmarkEntry> entries;
  std::vector<std::string> globs;
};

Patterns sort_patterns(const CaseQuery& query, const std::vector<BenchmarkEntry>& configured) {
  Patterns patterns;
  for (const std::string& word : query.patterns) {
    const std::vector<BenchmarkEntry> named = entries_named(word, configured);
    if (named.empty()) patterns.globs.push_back(word);
    patterns.entries.insert(patterns.entries.end(), named.begin(), named.end());
  }
  return patterns;
}

void mask_secrets(Plan& plan) {
  for (PlannedCase& planned : plan.cases) {
    CaseId shown = SecretMask::own().id(planned.empty_result.id);
    if (shown != planned.empty_result.id)
      planned.unmasked_params = std::exchange(planned.empty_result.id, std::move(shown)).params;
  }
}

// This must follow narrowing, as a forced parameter changes which expectations match a case.
void follow_expectations(const CaseQuery& query, Plan& plan) {
  if (query.expectations.empty()) return;
  const std::string hardware = query.hardware.empty() ? this_hardware().name : query.hardware;
  const auto follow = [&](auto& planned, const CaseId& id, const GpuIdentity* gpu = nullptr) {
    const bool uses_gpu_key = gpu != nullptr && query.hardware.empty();
    Expected expected = expected_of(query.expectations, id, uses_gpu_key ? gpu->key() : hardware);
    if (expected.skip != nullptr) planned.skip_reason = expected.skip->citation();
    if (expected.timeout && !query.settings.timeout) planned.timeout = *expected.timeout;
    return expected;
  };
  for (PlannedCase& planned : plan.cases)
    planned.accuracy_multiplier =
        follow(planned, planned.empty_result.id, gpu_of(planned)).accuracy_multiplier;
  for (PlannedCommand& planned : plan.commands) {
    follow(planned, {planned.name});
    planned.expectations = query.expectations;
    planned.hardware = hardware;
  }
}

}  // namespace

bool uses_configured_entries(const CaseQuery& query, const std::vector<BenchmarkEntry>& configured) {
  const std::vector<BenchmarkEntry> named = sort_patterns(query, configured).entries;
  if (named.empty()) return !configured.empty();
  return std::ranges::any_of(named, [](const BenchmarkEntry& entry) { return !entry.place.empty(); });
}

Plan make_plan(const CaseQuery& query, const std::vector<BenchmarkEntry>& configured,
               const Checkout& checkout) {
  Patterns patterns = sort_patterns(query, configured);
  const bool names_entries = !patterns.entries.empty();
  // Globs and tags narrow a suite that the query names. With no such suite, they search all that the workers
  // have.
  const bool searches = !names_entries && (query.all || !patterns.globs.empty() || !query.tags.empty());
  const RunKind kind = query.nightly ? RunKind::nightly : RunKind::changes;
  for (const BenchmarkEntry& entry : configured) {
    if (!names_entries && entry.only.value_or(kind) == kind) patterns.entries.push_back(entry);
  }
  if (patterns.entries.empty() && !configured.empty()) {
    throw InputError(
        configured.front().place,
        fmt::format("every entry of 'benchmarks' is marked 'only: {}'; name one, or {} --nightly",
                    query.nightly ? "changes" : "nightly", query.nightly ? "leave out" : "add"));
  }
  const Scope scope = searches ? Scope::workers : Scope::suites;
  if (patterns.entries.empty()) patterns.entries = default_builtin_entries(query, scope);

  if (const PythonPrefix prefix(checkout.root); prefix.is_wanted_by(patterns.entries)) prefix.prepare();
  Plan plan = collect_cases(patterns.entries, scope, query, checkout);
  if (searches && !configured.empty()) add_builtins_named(patterns.globs, query, checkout, plan);
  if (searches) add_torch_cases(patterns.globs, query, checkout, plan);

  plan.selection.globs = patterns.globs;
  plan.selection.tags = query.tags;
  plan.selection.params = query.params;
  plan.shard = query.shard;
  plan.hardware_aliases = query.hardware_aliases;
  const bool knows_all = checkout.on_unknown_name == OnUnknownName::refuse && plan.broken_workers.empty();
  if (knows_all) check_selection(plan, configured);
  select_engine(query, plan);
  narrow(plan, searches && !query.all && query.tags.empty() ? LongCases::leave_out : LongCases::keep);
  if (checkout.on_unknown_name == OnUnknownName::refuse) check_model_cases(plan);
  restore_model_baselines(plan);
  route_cuda_cases(plan, checkout.on_unknown_name);
  if (knows_all && plan.cases.empty() && plan.commands.empty() && !plan.shard) {
    throw InputError(
        "no case fits all of the names, tags and parameters given; `pawl list --all` shows what there is");
  }
  mask_secrets(plan);
  follow_expectations(query, plan);
  request_profiles(query.profile, plan);
  return plan;
}

}  // namespace pawl::runner
