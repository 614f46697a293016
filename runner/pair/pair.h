// Measures a base and a head together. Each call of a TakeRound is one round, with fresh processes.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/results/operator_times.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

enum PairSide : std::size_t { kBase, kHead };

inline constexpr Seconds kShortestRound{0.04};

inline std::array<PairSide, 2> random_order(std::mt19937_64& random) {
  return random() % 2 == 0 ? std::array{kBase, kHead} : std::array{kHead, kBase};
}

// The i-th values of the two sides were taken next to each other.
struct PairedSamples {
  std::string unit;
  std::vector<double> base;
  std::vector<double> head;
  // The mean call of the base and of the head, if the round had enough calls to show a rare cost.
  std::optional<std::pair<double, double>> means;
  bool are_means = false;        // Each sample is itself a mean over many calls.
  OperatorTimes base_operators;  // Both lists are empty unless this round timed the operators.
  OperatorTimes head_operators;
  std::vector<std::size_t> fork_ends;  // Where the samples of each pair of forks end, if forks took them.
};

struct RoundRequest {
  std::vector<CaseId> open;  // The round samples at least these cases.
  Seconds long_round{0};     // The round may last this long, to see enough calls for their mean.
  Seconds brief_round{0};    // Unless this is zero, a worker's round should take only so long.
};

// A case that a round left out gets a failure with this reason.
inline constexpr const char* kNotPrinted = "the command did not print this case";

struct RoundResult {
  std::map<std::pair<CaseId, std::string>, PairedSamples> samples;  // The key is the case and the metric.
  std::vector<CaseResult> base_failures;
  std::vector<CaseResult> head_failures;
  Seconds shared_time{};  // This much of the round went into starting workers that other cases use too.

  [[nodiscard]] bool has_failure() const { return !base_failures.empty() || !head_failures.empty(); }
};

using TakeRound = std::function<RoundResult(std::mt19937_64& random, const RoundRequest& request)>;

// Pairs the `time` of a case. Both workers are prepared, and each is paused while the other is sampled. If
// the two cannot run beside each other, whole processes alternate. A brief round has shorter batches, in
// processes that other cases' brief rounds use too.
[[nodiscard]] TakeRound pair_workers(const PlannedCase& base, const PlannedCase& head);

// Pairs every value of a case whose harness runs it in a process of its own. `first` are the first readings.
[[nodiscard]] TakeRound pair_adapted(const PlannedCase& base, const PlannedCase& head,
                                     const std::array<CaseResult, 2>& first);

// A command, with the results of its first reading.
struct ReadCommand {
  PlannedCommand planned;
  std::vector<CaseResult> results;
  Seconds processor_time{};  // The processor time of one run.
};

// Pairs every value of a command that is not counted. A command with a `{filter}` is asked for the open cases
// only, and the filter is widened if it loses one of them.
[[nodiscard]] TakeRound pair_commands(const ReadCommand& base, const ReadCommand& head,
                                      std::optional<double> accuracy_bound);

// Runs a case or a command once, and gives all of its metrics.
using Reading = std::function<std::vector<CaseResult>()>;

[[nodiscard]] Reading reading_of(PlannedCase planned, std::optional<double> accuracy_bound);
[[nodiscard]] Reading reading_of(PlannedCommand planned, std::optional<double> accuracy_bound);

// Pairs every value that both readings give.
[[nodiscard]] TakeRound pair_readings(Reading base, Reading head);

}  // namespace pawl::runner
