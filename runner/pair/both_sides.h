// Runs a program once on each side, in turns if turns give the right ratio for that program.
#pragma once

#include <array>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "runner/measure/launch.h"
#include "runner/pair/pair.h"

namespace pawl::runner {

using SideResults = std::array<std::vector<CaseResult>, 2>;

// The object remembers, from round to round, whether turns suit the program.
class BothSides {
 public:
  // `first_readings` are what the two sides gave when they ran alone.
  BothSides(std::string label, SideResults first_readings, bool may_take_turns);

  [[nodiscard]] SideResults run(const std::function<Launch(PairSide)>& launch_of, std::mt19937_64& random);
  [[nodiscard]] bool takes_turns() const { return may_take_turns_ && runs_to_wait_ == 0; }

 private:
  std::optional<SideResults> try_turns(const std::array<Launch, 2>& launches, std::mt19937_64& random);
  void give_up_turns(const char* why);

  std::string label_;
  SideResults first_readings_;
  bool may_take_turns_;
  int refusals_ = 0;  // How many tries at turns in a row have failed for a cause that may pass.
  int runs_to_wait_ = 0;
};

// Adds every value that both sides have to the round, and notes their failures. An open case that a side did
// not report is a failure.
void add_to_round(const SideResults& results, const std::vector<CaseId>& open, RoundResult& round);

}  // namespace pawl::runner
