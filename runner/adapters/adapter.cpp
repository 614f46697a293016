#include "runner/adapters/adapter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/process/secrets.h"
#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "runner/measure/results.h"
#include "runner/measure/worker.h"
#include "runner/pair/both_sides.h"

namespace pawl::runner {
namespace {

constexpr Seconds kStretchInTurns{0.03};
constexpr Seconds kStretchAlone{0.008};
constexpr double kCallsForMeanOfHarness = 100;

void convert_to_nanoseconds(Metric& time) {
  const double factor = conversion_factor(time.unit, "ns").value_or(1);
  time.value *= factor;
  for (double& sample : time.samples) sample *= factor;
  time.unit = "ns";
}

// Rounds the iterations to a multiple of 20 or 100. Only then does a fresh process meet a cost that falls on
// every 20th or 100th call in its true share.
std::uint64_t iterations_for(Seconds length, Seconds iteration) {
  constexpr Seconds kLongestPeriod{0.06};
  const double calls = length / iteration;
  const double period = calls >= kCallsForMeanOfHarness                   ? kCallsForMeanOfHarness
                        : calls >= 20 || 20 * iteration <= kLongestPeriod ? 20
                                                                          : 1;
  return static_cast<std::uint64_t>(period * std::max(1.0, std::round(calls / period)));
}

Seconds iteration_of(const CaseResult& result) {
  const auto time = result.metrics.find("time");
  return Seconds(time == result.metrics.end() ? 1 : std::max(time->second.value, 0.1) / 1e9);
}

}  // namespace

CaseResult Adapter::count(const PlannedCase& planned,
                          const std::optional<fs::path>& /*profile_folder*/) const {
  return skipped(planned.empty_result, "this harness's cases cannot be counted");
}

CaseResult measure_adapted(const PlannedCase& planned, const std::optional<fs::path>& profile_folder) {
  // Each repetition gets this share of `max_time`. The harness spends the rest on finding its number of
  // iterations.
  constexpr double kShareOfRepetition = 0.2;
  const Adapter& adapter = *planned.catalog->adapter;
  if (planned.measure == Measure::instructions) return adapter.count(planned, profile_folder);
  const Seconds time = std::max(kShareOfRepetition * planned.max_time, adapter.least_stretch(planned));
  return adapter.launch(planned, {.time = time, .repetitions = 3}).run_alone().run.results.front();
}

CaseResult result_for(const PlannedCase& planned, const CaseResult* reported, const Output& output) {
  CaseResult result = planned.empty_result;
  if (reported != nullptr && !output.exit.timed_out && (output.exit.ok() || is_failure(reported->status))) {
    result.status = reported->status;
    result.reason = masked(reported->reason);
    result.metrics = reported->metrics;
    if (const auto time = result.metrics.find("time"); time != result.metrics.end())
      convert_to_nanoseconds(time->second);
    return result;
  }
  result.status = output.exit.timed_out ? Status::timeout : Status::failed;
  result.reason = with_last_output(output.exit.timed_out ? fmt::format("no result within the timeout of {}",
                                                                       format_duration(planned.timeout))
                                   : output.exit.ok()    ? "the program gave no result for it"
                                                         : "the program " + output.exit.describe(),
                                   output.err);
  return result;
}

std::string literal_regex(const std::string& text) {
  std::string regex;
  for (const char letter : text) {
    if (std::string_view(R"(.[\()*+?{|^$)").find(letter) != npos) regex += '\\';
    regex += letter;
  }
  return regex;
}

TakeRound pair_adapted(const PlannedCase& base, const PlannedCase& head,
                       const std::array<CaseResult, 2>& first) {
  // Both sides run the same number of iterations, which the slower one decides.
  const Seconds iteration = std::max(iteration_of(first[kBase]), iteration_of(first[kHead]));
  const Seconds least =
      std::max(base.catalog->adapter->least_stretch(base), head.catalog->adapter->least_stretch(head));
  return [planned = std::array{base, head}, iteration, least,
          both = BothSides(head.empty_result.id.label(), {{{first[kBase]}, {first[kHead]}}},
                           head.catalog->adapter->may_take_turns())](std::mt19937_64& random,
                                                                     const RoundRequest& request) mutable {
    const Seconds for_mean = std::min(kCallsForMeanOfHarness * iteration, request.long_round / 2);
    const std::pair time{planned[kHead].empty_result.id, std::string("time")};
    RoundResult round;
    const Stopwatch watch;
    do {
      const Seconds length =
          std::max({least, for_mean, both.takes_turns() ? kStretchInTurns : kStretchAlone});
      const std::uint64_t iterations = iterations_for(length, iteration);
      const Stretch stretch{static_cast<double>(iterations) * iteration, iterations};
      add_to_round(
          both.run(
              [&](PairSide side) { return planned[side].catalog->adapter->launch(planned[side], stretch); },
              random),
          request.open, round);
    } while (watch.elapsed() < 2 * kStretchInTurns && !round.has_failure());
    if (const auto found = round.samples.find(time);
        found != round.samples.end() && request.long_round > Seconds::zero()) {
      PairedSamples& samples = found->second;
      samples.means = {median(samples.base), median(samples.head)};
      samples.are_means = true;
    }
    return round;
  };
}

}  // namespace pawl::runner
