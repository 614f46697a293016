// Running a program once on each side, in turns wherever those give the right ratio.
#pragma once

#include <array>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "runner/measure/launch.h"
#include "runner/pair/order.h"
#include "runner/pair/pair.h"

namespace pawl::runner {

using SideResults = std::array<std::vector<CaseResult>, 2>;

// It remembers, from round to round, whether turns suit the program.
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
  int refusals_ = 0;  // So many tries in a row have failed for a cause that may pass.
  int runs_to_wait_ = 0;
};

// Pairs every value that both sides have, and notes their failures, among them any open case that is absent.
void add_to_round(const SideResults& results, const std::vector<CaseId>& open, RoundResult& round);

}  // namespace pawl::runner
