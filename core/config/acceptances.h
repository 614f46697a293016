// pawl-accepted.yml: the regressions that a reviewer has agreed to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl {

inline constexpr const char* kAcceptancesFile = "pawl-accepted.yml";

// How much worse a value may become: a share of the base, or an amount.
struct Bound {
  double amount = 0;
  std::string unit = "%";

  [[nodiscard]] bool is_relative() const { return unit == "%"; }
  // Returns text such as "12%" or "2 count".
  [[nodiscard]] std::string text() const;
};

// What leaves a verdict undecided. A reviewed line can accept the first two.
enum class DoubtKind {
  base,    // The base has the benchmarks, but cannot be built or run.
  cases,   // Cases that ran at the base were not compared.
  sides,   // The two sides may not have run their own code under the same conditions.
  budget,  // The time ran out while a row could still be much worse.
};
inline constexpr EnumWords<DoubtKind, 4> kDoubtKindWords{"cause", {"base", "cases", "sides", "budget"}};

[[nodiscard]] inline bool can_be_accepted(DoubtKind kind) { return kind <= DoubtKind::cases; }

struct Acceptance {
  std::vector<std::string> cases;  // Globs on a case's name or label.
  std::string metric;              // A glob.
  std::string hardware = "*";      // A glob.
  Bound bound;
  std::string reason;
  std::string place;
  // A line that the base has too was for an earlier change, and accepts nothing now.
  bool already_in_base = false;
  std::optional<DoubtKind> undecided;  // A line that sets this accepts that doubt, and no regression.

  [[nodiscard]] bool covers(const SeriesId& series) const;
  // Returns a line for the file that covers at least what this acceptance does, whatever bytes the names
  // hold.
  [[nodiscard]] std::string line() const;
};

// Throws InputError.
[[nodiscard]] std::vector<Acceptance> parse_acceptances(const std::string& text,
                                                        const std::string& source_name);

// Sets `already_in_base` on one acceptance for each line of an earlier copy of the file. Lines are told apart
// by what they accept, and not by their reason or layout. The earlier copy may be broken.
void mark_already_in_base(std::vector<Acceptance>& acceptances, const std::string& earlier_text);

}  // namespace pawl
