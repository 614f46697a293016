// Sampling a base and a head by turns. Each call is one round, with fresh processes.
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

// The i-th values of the two sides were taken next to each other.
struct PairedSamples {
  std::string unit;
  std::vector<double> base;
  std::vector<double> head;
  // The mean call of the base and of the head, if the round had enough calls to hold a rare cost.
  std::optional<std::pair<double, double>> means;
  bool are_means = false;        // The samples are such means themselves.
  OperatorTimes base_operators;  // Empty unless this round timed them.
  OperatorTimes head_operators;
};

struct RoundRequest {
  std::vector<CaseId> open;  // The round samples at least these cases.
  Seconds long_round{0};     // The round may last this long, to see enough calls for their mean.
};

// The reason of the failure that stands for a case which a round left out.
inline constexpr const char* kNotPrinted = "the command did not print this case";

struct RoundResult {
  std::map<std::pair<CaseId, std::string>, PairedSamples> samples;  // By case and metric.
  std::vector<CaseResult> base_failures;
  std::vector<CaseResult> head_failures;
  Seconds shared_time{};  // This much of the round went into starting workers that other cases use too.

  [[nodiscard]] bool has_failure() const { return !base_failures.empty() || !head_failures.empty(); }
};

using TakeRound = std::function<RoundResult(std::mt19937_64& random, const RoundRequest& request)>;

// Pairs the `time` of a case. Both workers are prepared, and the one that waits is stopped. If the two do not
// fit beside each other, whole processes alternate.
[[nodiscard]] TakeRound pair_workers(const PlannedCase& base, const PlannedCase& head);

// Pairs every value of a case whose harness runs it in a process of its own. `first` are the first readings.
[[nodiscard]] TakeRound pair_adapted(const PlannedCase& base, const PlannedCase& head,
                                     const std::array<CaseResult, 2>& first);

// A command, with what its first reading gave and how long one run of it takes.
struct ReadCommand {
  PlannedCommand planned;
  std::vector<CaseResult> results;
  Seconds processor_time{};  // One run took so much.
};

// Pairs every value of a command that is not counted. One with a `{filter}` is asked for the open cases only,
// and for more if the filter loses one.
[[nodiscard]] TakeRound pair_commands(const ReadCommand& base, const ReadCommand& head,
                                      std::optional<double> accuracy_bound);

// One whole run of a case or a command, which gives all of its metrics.
using Reading = std::function<std::vector<CaseResult>()>;

[[nodiscard]] Reading reading_of(PlannedCase planned, std::optional<double> accuracy_bound);
[[nodiscard]] Reading reading_of(PlannedCommand planned, std::optional<double> accuracy_bound);

// Pairs every value that both readings give.
[[nodiscard]] TakeRound pair_readings(Reading base, Reading head);

}  // namespace pawl::runner
