#include "regress/judge/stored_evidence.h"

#include "regress/judge/row.h"
#include "regress/judge/steps/paired.h"

namespace pawl::judge {

bool is_settled_by_stored_value(const Row& row, const Policy& policy) {
  // An inconclusive status row is a case that both sides skip.
  const bool is_as_it_was = row.verdict == RowVerdict::unchanged ||
                            (row.metric == "status" && row.verdict == RowVerdict::inconclusive);
  return row.ignored || (row.base && row.head && !row.has_direction) ||
         (is_as_it_was && scrutiny_of(row, policy) == Scrutiny::none);
}

bool is_within_history(const Row& row, const Policy& policy) {
  return row.evidence == Evidence::history && row.verdict == RowVerdict::unchanged &&
         harm_of(*row.change, row.better) <= paired_tolerance_of(row, policy);
}

}  // namespace pawl::judge
