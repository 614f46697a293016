// Splits a plan into shards that take about equally long.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "runner/plan/plan.h"

namespace pawl::runner {

// How many seconds each case and command took before.
struct Durations {
  std::map<CaseId, double> cases;
  std::map<std::string, double> commands;
};

struct ShardLoad {
  std::size_t cases = 0;
  std::size_t commands = 0;
  double seconds = 0;
};

struct Balance {
  Split split;
  std::vector<ShardLoad> loads;  // No shard is empty, so there may be fewer than were asked for.
  std::size_t guessed = 0;       // Cases and commands with no duration, which count as the median one.
};

// A command stays whole, and a case stays with the one that its speedup is measured against.
[[nodiscard]] Balance balance(const Plan& plan, const Durations& known, int shards);

}  // namespace pawl::runner
