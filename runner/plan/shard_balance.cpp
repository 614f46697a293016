#include "runner/plan/shard_balance.h"

#include <algorithm>
#include <optional>
#include <set>

#include "core/results/statistics.h"
#include "runner/torchao/conventions.h"

namespace pawl::runner {
namespace {

// The cases, or the command, that must go to one shard together.
struct Parcel {
  std::set<CaseId> cases;
  std::optional<std::string> command;
  double seconds = 0;
};

std::vector<Parcel> parcels_of(const Plan& plan) {
  std::map<CaseId, std::set<CaseId>> by_baseline;
  std::set<CaseId> ids;
  for (const PlannedCase& planned : plan.cases) ids.insert(planned.empty_result.id);
  for (const PlannedCase& planned : plan.cases) {
    const CaseId& id = planned.empty_result.id;
    const CaseId baseline = planned.benchmark->baseline_of(id);
    const CaseId key = planned.model ? model_shard_group(id) : ids.contains(baseline) ? baseline : id;
    by_baseline[key].insert(id);
  }
  std::set<std::string> commands;
  for (const PlannedCommand& planned : plan.commands) commands.insert(planned.name);
  std::vector<Parcel> parcels;
  parcels.reserve(by_baseline.size() + commands.size());
  for (auto& [baseline, cases] : by_baseline) parcels.push_back({std::move(cases)});
  for (const std::string& name : commands) parcels.push_back({.command = name});
  return parcels;
}

// Returns how many durations were guessed.
std::size_t weigh(std::vector<Parcel>& parcels, const Durations& known) {
  std::vector<double> found;
  std::vector<Parcel*> unknown;
  const auto add = [&](Parcel& parcel, const auto& durations, const auto& key) {
    const auto duration = durations.find(key);
    if (duration == durations.end()) return unknown.push_back(&parcel);
    parcel.seconds += duration->second;
    found.push_back(duration->second);
  };
  for (Parcel& parcel : parcels) {
    for (const CaseId& id : parcel.cases) add(parcel, known.cases, id);
    if (parcel.command) add(parcel, known.commands, *parcel.command);
  }
  const double guess = found.empty() ? 1 : median(found);
  for (Parcel* parcel : unknown) parcel->seconds += guess;
  return unknown.size();
}

}  // namespace

// Parcels go to the lightest shard, the longest first. That is at worst a third longer than the best split.
Balance balance(const Plan& plan, const Durations& known, int shards) {
  std::vector<Parcel> parcels = parcels_of(plan);
  Balance result{.guessed = weigh(parcels, known)};
  result.loads.resize(std::clamp<std::size_t>(parcels.size(), 1, shards));
  std::ranges::stable_sort(parcels, std::ranges::greater(), &Parcel::seconds);
  const auto is_lighter = [](const ShardLoad& a, const ShardLoad& b) {
    return std::pair(a.seconds, a.cases + a.commands) < std::pair(b.seconds, b.cases + b.commands);
  };
  for (const Parcel& parcel : parcels) {
    const auto load = std::ranges::min_element(result.loads, is_lighter);
    const int index = static_cast<int>(load - result.loads.begin()) + 1;
    for (const CaseId& id : parcel.cases) result.split.cases[id] = index;
    if (parcel.command) result.split.commands[*parcel.command] = index;
    load->cases += parcel.cases.size();
    load->commands += parcel.command ? 1 : 0;
    load->seconds += parcel.seconds;
  }
  return result;
}

}  // namespace pawl::runner
