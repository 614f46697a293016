// Choosing how a row's rounds are taken.
#pragma once

#include <string>
#include <vector>

#include "flows/compare/runnables.h"
#include "regress/judge/steps/paired.h"
#include "runner/pair/pair.h"

namespace pawl::flows {

// One case or one command on both sides, and the rows that its rounds decide.
struct Pairing {
  std::string label;
  runner::TakeRound take_round;
  runner::Reading base;  // It runs the base alone, to see whether that fails too.
  Seconds round_time{};
  std::vector<judge::Row> rows;  // They are from the verdict on the first readings.
  bool is_of_harness = false;
};

enum class RoundKind {
  workers,   // Two workers are sampled in turns, which gives only their time.
  adapted,   // A harness's program runs the case.
  commands,  // A command runs on each side.
  readings,  // Each side is read as it was at first.
};

[[nodiscard]] RoundKind round_kind_of(const judge::Row& row, judge::Scrutiny scrutiny, const Runnable& base,
                                      const Runnable& head);

struct ReadSide {
  const Run& first_readings;
  const Runnable& runnable;
};

// The pairing has no rows yet.
[[nodiscard]] Pairing pairing_of(const judge::Row& row, RoundKind kind, const ReadSide& base,
                                 const ReadSide& head, const runner::AccuracyOptions& accuracy);

}  // namespace pawl::flows
