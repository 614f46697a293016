#include "runner/pair/both_sides.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/io/log.h"
#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "runner/pair/turns.h"

namespace pawl::runner {
namespace {

// Returns a side's failures, and adds one for each open case that the side left out without saying why.
std::vector<CaseResult> failures_in(const std::vector<CaseResult>& results, const std::vector<CaseId>& open) {
  std::vector<CaseResult> failures;
  std::set<CaseId> printed;
  for (const CaseResult& result : results) {
    printed.insert(result.id);
    if (result.status != Status::ok) failures.push_back(result);
  }
  if (std::ranges::any_of(failures, is_command_failure)) return failures;
  for (const CaseId& id : open) {
    if (printed.contains(id)) continue;
    failures.push_back({.id = id,
                        .status = Status::failed,
                        .reason = kNotPrinted,
                        .suite = results.empty() ? "" : results.front().suite});
  }
  return failures;
}

// Whether the times have about doubled in turns, which shows that the program's clock counts the stops.
bool has_doubled(const std::vector<CaseResult>& alone, const std::vector<CaseResult>& in_turns) {
  constexpr double kDoubled = 1.7;
  RoundResult round;
  add_to_round({alone, in_turns}, {}, round);
  std::vector<double> ratios;
  for (const auto& [series, samples] : round.samples) {
    if (series.second == "time") ratios.push_back(samples.head.front() / samples.base.front());
  }
  return !ratios.empty() && median(ratios) > kDoubled;
}

// Whether the failure may come from two sides that want the same port, lock or memory. A crash by one of
// these signals does not.
bool may_be_clash(const CaseResult& result) {
  return is_failure(result.status) &&
         !any_glob_matches({"*SIGSEGV*", "*SIGBUS*", "*SIGILL*", "*SIGFPE*", "*status 139*"}, result.reason);
}

}  // namespace

BothSides::BothSides(std::string label, SideResults first_readings, bool may_take_turns)
    : label_(std::move(label)), first_readings_(std::move(first_readings)), may_take_turns_(may_take_turns) {}

SideResults BothSides::run(const std::function<Launch(PairSide)>& launch_of, std::mt19937_64& random) {
  // The turns get their own generator, as their number varies and must not change what a seed gives the later
  // rounds.
  std::mt19937_64 for_turns(random());
  const std::array<PairSide, 2> order = random_order(random);
  if (takes_turns()) {
    if (std::optional<SideResults> results = try_turns({launch_of(kBase), launch_of(kHead)}, for_turns))
      return std::move(*results);
  } else if (runs_to_wait_ > 0) {
    --runs_to_wait_;
  }
  SideResults results;
  for (const PairSide side : order) results[side] = launch_of(side).run_alone().run.results;
  return results;
}

std::optional<SideResults> BothSides::try_turns(const std::array<Launch, 2>& launches,
                                                std::mt19937_64& random) {
  constexpr int kMostDoublings = 8;
  const auto outputs = run_in_turns(launches, random);
  if (const Unsuited* unsuited = std::get_if<Unsuited>(&outputs)) {
    if (!unsuited->may_pass) give_up_turns(unsuited->why);
    runs_to_wait_ = (1 << std::min(refusals_++, kMostDoublings)) - 1;
    return std::nullopt;
  }
  refusals_ = 0;
  SideResults results;
  for (const PairSide side : {kBase, kHead}) {
    results[side] = launches[side].read(std::get<0>(outputs)[side]).run.results;
    const auto is_new_failure = [&](const CaseResult& result) {
      return may_be_clash(result) &&
             std::ranges::none_of(first_readings_[side], [&](const CaseResult& first) {
               return first.id == result.id && first.status == result.status;
             });
    };
    if (std::ranges::any_of(results[side], is_new_failure)) give_up_turns("a side fails beside the other");
  }
  if (launches[kBase].timer == Timer::programs && has_doubled(first_readings_[kBase], results[kBase]) &&
      has_doubled(first_readings_[kHead], results[kHead]))
    give_up_turns("it has a clock of its own");
  return may_take_turns_ ? std::optional(std::move(results)) : std::nullopt;
}

void BothSides::give_up_turns(const char* why) {
  if (std::exchange(may_take_turns_, false))
    inform(fmt::format("{} runs whole and not in turns, as {}", label_, why));
}

void add_to_round(const SideResults& results, const std::vector<CaseId>& open, RoundResult& round) {
  round.base_failures = failures_in(results[kBase], open);
  round.head_failures = failures_in(results[kHead], open);
  std::map<CaseId, const CaseResult*> in_base;
  for (const CaseResult& result : results[kBase]) {
    if (result.status == Status::ok) in_base.emplace(result.id, &result);
  }
  for (const CaseResult& result : results[kHead]) {
    const auto base = in_base.find(result.id);
    if (result.status != Status::ok || base == in_base.end()) continue;
    for (const auto& [name, metric] : result.metrics) {
      const auto other = base->second->metrics.find(name);
      if (other == base->second->metrics.end() || !is_valid(name, metric) || !is_valid(name, other->second))
        continue;
      PairedSamples& samples =
          round.samples.try_emplace({result.id, name}, PairedSamples{metric.unit}).first->second;
      const std::optional<double> factor = conversion_factor(other->second.unit, samples.unit);
      if (!factor) continue;
      samples.base.push_back(other->second.value * *factor);
      samples.head.push_back(metric.value);
    }
  }
}

}  // namespace pawl::runner
