// Takes the rounds in which each side has one whole run.
#include <algorithm>
#include <set>

#include "runner/measure/filter.h"
#include "runner/measure/run_case.h"
#include "runner/measure/run_command.h"
#include "runner/pair/both_sides.h"
#include "runner/pair/pair.h"

namespace pawl::runner {
namespace {

bool has_every_case(const std::vector<CaseResult>& results, const std::vector<CaseId>& open) {
  std::set<CaseId> printed;
  for (const CaseResult& result : results) printed.insert(result.id);
  return std::ranges::all_of(open, [&](const CaseId& id) { return printed.contains(id); });
}

}  // namespace

Reading reading_of(PlannedCase planned, std::optional<double> accuracy_bound) {
  planned.profile = {};
  return [planned = std::move(planned), accuracy_bound] {
    return std::vector{run_case(planned, accuracy_bound)};
  };
}

Reading reading_of(PlannedCommand planned, std::optional<double> accuracy_bound) {
  return [planned = std::move(planned), accuracy_bound] {
    return run_command(planned, accuracy_bound, std::nullopt, kEveryCase).run.results;
  };
}

TakeRound pair_readings(Reading base, Reading head) {
  return [readings = std::array{std::move(base), std::move(head)}](std::mt19937_64& random,
                                                                   const RoundRequest& request) {
    SideResults results;
    for (const PairSide side : random_order(random)) results[side] = readings[side]();
    RoundResult round;
    add_to_round(results, request.open, round);
    return round;
  };
}

TakeRound pair_commands(const ReadCommand& base, const ReadCommand& head,
                        std::optional<double> accuracy_bound) {
  // Turns need this much processor time. Shorter runs already see the same machine when they alternate, and a
  // command that mostly waits gains nothing by turns.
  constexpr Seconds kShortestForTurns{0.02};
  const bool has_filter = takes_filter(base.planned.command) && takes_filter(head.planned.command);
  return [planned = std::array{base.planned, head.planned}, accuracy_bound,
          both = BothSides(head.planned.name, {base.results, head.results},
                           std::min(base.processor_time, head.processor_time) >= kShortestForTurns),
          width = has_filter ? FilterWidth::params : FilterWidth::everything](
             std::mt19937_64& random, const RoundRequest& request) mutable {
    std::string filter = filter_for(request.open, width);
    const auto run_both = [&] {
      return both.run([&](PairSide side) { return launch_of(planned[side], accuracy_bound, filter); },
                      random);
    };
    const Stopwatch watch;
    SideResults results = run_both();
    // The filter is widened while it loses cases on both sides, which shows that it does not suit the tool.
    while (filter != kEveryCase && !has_every_case(results[kBase], request.open) &&
           !has_every_case(results[kHead], request.open)) {
      width = width == FilterWidth::params ? FilterWidth::names : FilterWidth::everything;
      if (const std::string tried = std::exchange(filter, filter_for(request.open, width)); filter != tried)
        results = run_both();
    }
    RoundResult round;
    add_to_round(results, request.open, round);
    while (planned[kHead].kind == CommandKind::timed && watch.elapsed() < kShortestRound &&
           !round.has_failure())
      add_to_round(run_both(), request.open, round);
    return round;
  };
}

}  // namespace pawl::runner
