// A round of one whole run a side.
#include <algorithm>
#include <array>
#include <set>

#include "core/units.h"
#include "runner/measure.h"
#include "runner/pair.h"
#include "runner/pair_order.h"
#include "runner/worker.h"

namespace pawl {
namespace {

// Its failures, and one for each open case that it left out without saying why.
std::vector<CaseResult> failures_in(const std::vector<CaseResult>& results, const std::vector<CaseId>& open) {
  std::vector<CaseResult> failures;
  std::set<CaseId> printed;
  for (const CaseResult& result : results) {
    printed.insert(result.id);
    if (result.status != Status::ok) failures.push_back(result);
  }
  if (std::any_of(failures.begin(), failures.end(), is_command_failure)) return failures;
  for (const CaseId& id : open) {
    if (printed.contains(id)) continue;
    failures.push_back({.id = id,
                        .status = Status::failed,
                        .reason = kNotPrinted,
                        .suite = results.empty() ? "" : results.front().suite});
  }
  return failures;
}

bool has_every_case(const std::vector<CaseResult>& results, const std::vector<CaseId>& open) {
  std::set<CaseId> printed;
  for (const CaseResult& result : results) printed.insert(result.id);
  return std::all_of(open.begin(), open.end(), [&](const CaseId& id) { return printed.contains(id); });
}

using SideResults = std::array<std::vector<CaseResult>, 2>;

SideResults read_both(const std::array<Reading, 2>& readings, const std::string& filter,
                      std::mt19937_64& random) {
  SideResults results;
  for (const PairSide side : random_order(random)) results[side] = readings[side].take(filter);
  return results;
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

}  // namespace

Reading reading_of(PlannedCase planned, std::optional<double> accuracy_bound) {
  planned.profile = {};
  return {[planned = std::move(planned), accuracy_bound](const std::string& /*filter*/) {
    return std::vector{measure_case(planned, accuracy_bound)};
  }};
}

Reading reading_of(PlannedCommand planned, std::optional<double> accuracy_bound) {
  const bool has_filter = takes_filter(planned.command);
  return {[planned = std::move(planned), accuracy_bound](const std::string& filter) {
            return run_command(planned, accuracy_bound, std::nullopt, filter).run.results;
          },
          has_filter};
}

Reading wall_time_of(PlannedCommand planned, const CaseId& id) {
  return {[planned = std::move(planned), id](const std::string& /*filter*/) {
    CaseResult result{.id = id};
    try {
      result.metrics["time"] = {"ns", time_command(planned).count() * 1e9, Better::lower};
    } catch (const CaseEnded& ending) {
      result.status = ending.status();
      result.reason = ending.what();
    }
    return std::vector{result};
  }};
}

TakeRound pair_readings(Reading base, Reading head) {
  const FilterWidth narrowest =
      base.takes_filter && head.takes_filter ? FilterWidth::params : FilterWidth::everything;
  return [readings = std::array{std::move(base), std::move(head)}, width = narrowest](
             std::mt19937_64& random, const RoundRequest& request) mutable {
    std::string filter = filter_for(request.open, width);
    SideResults results = read_both(readings, filter, random);
    // A filter that does not suit the tool loses cases at the base too, and many tools then fail.
    while (filter != kEveryCase && !has_every_case(results[kBase], request.open) &&
           !has_every_case(results[kHead], request.open)) {
      width = width == FilterWidth::params ? FilterWidth::names : FilterWidth::everything;
      const std::string tried = std::exchange(filter, filter_for(request.open, width));
      if (filter != tried) results = read_both(readings, filter, random);
    }
    RoundResult round;
    add_to_round(results, request.open, round);
    return round;
  };
}

TakeRound pair_short_readings(Reading base, Reading head) {
  return [readings = std::array{std::move(base), std::move(head)}](std::mt19937_64& random,
                                                                   const RoundRequest& request) {
    RoundResult round;
    for (const Stopwatch watch;
         watch.elapsed() < kShortestRound && round.base_failures.empty() && round.head_failures.empty();)
      add_to_round(read_both(readings, kEveryCase, random), request.open, round);
    return round;
  };
}

}  // namespace pawl
