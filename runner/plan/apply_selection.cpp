#include "runner/plan/apply_selection.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "core/text/text.h"
#include "runner/plan/entries.h"
#include "runner/torchao/conventions.h"

namespace pawl::runner {
namespace {

std::vector<const Benchmark*> benchmarks_of(const Plan& plan) {
  std::vector<const Benchmark*> benchmarks;
  std::set<const Benchmark*> seen;
  for (const PlannedCase& planned : plan.cases) {
    if (seen.insert(planned.benchmark).second) benchmarks.push_back(planned.benchmark);
  }
  return benchmarks;
}

// Returns the case with the forced values, or nothing if the benchmark does not take one of them.
std::optional<CaseId> with_forced(const PlannedCase& planned, const TextMap& forced) {
  TextMap params = planned.benchmark->params_of(planned.empty_result.id);
  const TextMap before = params;
  for (const auto& [name, value] : forced) {
    if (!params.contains(name)) continue;
    if (!planned.benchmark->accepts(name, value)) return std::nullopt;
    params[name] = value;
  }
  reset_unused_compile_mode(params, before, *planned.benchmark);
  return planned.benchmark->variant_of(planned.empty_result.id, std::move(params));
}

void check_glob(const std::string& glob, const Plan& plan, const std::vector<BenchmarkEntry>& configured) {
  const auto fits = [&](const PlannedCase& planned) {
    return with_forced(planned, plan.selection.params).value_or(planned.empty_result.id).matches(glob);
  };
  if (std::ranges::any_of(plan.cases, fits)) return;
  std::vector<std::string> known;
  if (glob.find('[') != npos) {
    for (const PlannedCase& planned : plan.cases) known.push_back(planned.empty_result.id.label());
    throw InputError(unknown_word("case", glob, known) + " (--param KEY=VALUE sets another value)");
  }
  for (const PlannedCase& planned : plan.cases) add_once(known, planned.empty_result.id.name);
  for (const std::string& suite : builtin_suites()) add_once(known, suite);
  for (const BenchmarkEntry& entry : configured) add_once(known, entry.name);
  throw InputError(unknown_word("benchmark or suite", glob, known));
}

void check_forced(const std::string& name, const std::string& value, const Plan& plan) {
  std::vector<std::string> parameters;
  std::vector<std::string> allowed;
  for (const Benchmark* benchmark : benchmarks_of(plan)) {
    const std::vector<std::string> own = benchmark->parameters();
    for (const std::string& parameter : own) add_once(parameters, parameter);
    if (!contains(own, name)) continue;
    if (benchmark->accepts(name, value)) return;
    for (const std::string& choice : benchmark->choices.at(name)) add_once(allowed, choice);
  }
  if (name == "device") {
    // A case with no `device` runs on the processor.
    if (value == "cpu") return;
    if (value == "cuda")
      throw EnvironmentError("no worker here can run on the device 'cuda'; use --device cpu");
    add_once(allowed, "cpu");
    add_once(allowed, "cuda");
  }
  throw InputError(allowed.empty() ? unknown_word("parameter", name, parameters)
                                   : unknown_word(name, value, allowed));
}

void force_params(Plan& plan) {
  std::vector<PlannedCase> kept;
  for (PlannedCase& planned : plan.cases) {
    const std::optional<CaseId> id = with_forced(planned, plan.selection.params);
    if (!id) continue;
    planned.empty_result.id = *id;
    kept.push_back(std::move(planned));
  }
  plan.cases = std::move(kept);
}

void leave_out_long_cases(Plan& plan) {
  const auto is_long = [](const PlannedCase& planned) {
    return !tag_fits("!long", planned.empty_result.tags);
  };
  const auto has_other_cases = [&](const std::string& glob) {
    return std::ranges::any_of(plan.cases, [&](const PlannedCase& planned) {
      return !is_long(planned) && planned.empty_result.id.matches(glob);
    });
  };
  const std::vector<std::string>& globs = plan.selection.globs;
  if (std::ranges::any_of(plan.cases, is_long) && std::ranges::all_of(globs, has_other_cases)) {
    plan.selection.tags.emplace_back("!long");
  }
}

void keep_each_once(Plan& plan) {
  std::map<std::pair<CaseId, Measure>, const PlannedCase*> seen;
  std::vector<PlannedCase> kept;
  for (const PlannedCase& planned : plan.cases) {
    const auto [first, is_new] = seen.try_emplace({planned.empty_result.id, planned.measure}, &planned);
    if (is_new) kept.push_back(planned);
    if (first->second->catalog != planned.catalog) {
      throw InputError(fmt::format("the workers of '{}' and '{}' both have the case {}; rename one",
                                   first->second->empty_result.suite, planned.empty_result.suite,
                                   planned.empty_result.id.label()));
    }
  }
  plan.cases = std::move(kept);
}

}  // namespace

void check_selection(const Plan& plan, const std::vector<BenchmarkEntry>& configured) {
  if (const auto device = plan.selection.params.find("device"); device != plan.selection.params.end()) {
    check_forced(device->first, device->second, plan);
  }
  // A command may have what no worker has.
  if (!plan.commands.empty()) return;
  for (const std::string& glob : plan.selection.globs) check_glob(glob, plan, configured);
  for (const auto& [name, value] : plan.selection.params) check_forced(name, value, plan);
  std::vector<std::string> tags;
  for (const Benchmark* benchmark : benchmarks_of(plan)) benchmark->add_tags_to(tags);
  for (const std::string& tag : plan.selection.tags) {
    if (!contains(tags, tag_name(tag))) throw InputError(unknown_word("tag", tag_name(tag), tags));
  }
}

void narrow(Plan& plan, LongCases long_cases) {
  force_params(plan);
  if (long_cases == LongCases::leave_out) leave_out_long_cases(plan);
  const Run asked{.shard = plan.shard,
                  .selection = {.globs = plan.selection.globs, .tags = plan.selection.tags}};
  std::erase_if(plan.cases,
                [&](const PlannedCase& planned) { return !asked.selected(planned.empty_result); });
  keep_each_once(plan);
  if (!plan.shard || !plan.shard->split) return;
  const std::map<std::string, int>& planned_commands = plan.shard->split->commands;
  std::erase_if(plan.commands, [&](const PlannedCommand& command) {
    const auto found = planned_commands.find(command.name);
    return found != planned_commands.end() && found->second != plan.shard->index;
  });
}

}  // namespace pawl::runner
