// Finds the doubts, which keep a verdict with no blocking row from being a pass.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/text/clock.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

struct BudgetNeeded {
  Seconds given{};
  Seconds needed{};        // An estimate of the budget that would decide every row.
  std::size_t shards = 1;  // How many shards share the suite now.
};

[[nodiscard]] Doubt doubt_of_hardware(const std::vector<std::string>& base,
                                      const std::vector<std::string>& head);

// Each of these three adds a doubt if some row has a gap of that kind.
void doubt_unlike_rows(Verdict& verdict);
void doubt_unproven_rows(Verdict& verdict, double proof_margin, const BudgetNeeded& budget);
// Call this only for a whole run or for merged shards, as one shard sees only some of the cases.
void doubt_lost_cases(Verdict& verdict);

// Turns the doubts that the change accepts into notes.
void settle_doubts(Verdict& verdict);
// Gives each doubt that can be accepted the line of pawl-accepted.yml that would do so.
void offer_lines_for_doubts(Verdict& verdict);

// The largest slowdown that the rows leave possible.
struct Proof {
  double at_most = 0;
  bool is_of_speed = true;      // If false, no row is a timing or an instruction count.
  bool is_one_reading = false;  // Some row's noise is unknown.
};

// Returns no proof if no values were compared, or if some row has no bound.
[[nodiscard]] std::optional<Proof> proof_of(const std::vector<Row>& rows);

}  // namespace pawl::judge
