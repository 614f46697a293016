// Joins the two sides' stacks with a change's edits, to say where its cost went. A cause changes no outcome.
#pragma once

#include <map>
#include <optional>

#include "core/results/stacks.h"
#include "regress/judge/causes/edits.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

using Causes = std::map<SeriesId, Cause>;

// The stacks only divide a cost. Its total is a measured value, as a profile's own is far noisier.
struct ProfiledSide {
  const Stacks& stacks;
  double total = 0;
};

// `cases` is how many cases share the stacks, of which a cause need only explain one. There is no cause if
// the totals are equal, or the head has no stacks.
[[nodiscard]] std::optional<Cause> find_cause(const ProfiledSide& base, const ProfiledSide& head,
                                              const std::vector<EditedFunction>& edits,
                                              std::size_t cases = 1);

// Returns the flame graph's boxes, each before those that stand on it.
[[nodiscard]] std::vector<Flame> flames_of(const ProfiledSide& base, const ProfiledSide& head);

// A family with more rows than this is shown, and accepted, as a whole.
inline constexpr std::size_t kMostRowsListed = 3;

// Returns "BM_Sort" for the case "BM_Sort/64[threads=2]".
[[nodiscard]] std::string family_of(const CaseId& id);

}  // namespace pawl::judge
