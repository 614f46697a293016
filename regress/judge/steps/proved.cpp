#include "regress/judge/steps/proved.h"

#include <map>
#include <set>

#include "regress/judge/row.h"
#include "regress/judge/steps/paired.h"

namespace pawl::judge {
namespace {

// `current` is the same series' row from the stored runs, if it has one.
Row under_rules(Row row, const Row* current, const std::vector<Rule>& rules) {
  if (current != nullptr && current->head) {
    row.better = current->better;
    row.has_direction = current->has_direction;
    row.is_resident_size = current->is_resident_size;
    row.declared_tolerance = current->declared_tolerance;
  }
  // `check` cannot measure more, so an unproven row is only inconclusive, and no cause for doubt.
  if (row.gap == Gap::unproven) row.gap = Gap::none;
  if (!row.base || !row.head || row.verdict == RowVerdict::failed || row.gap != Gap::none) {
    set_blocking(row, rules);
    return row;
  }
  const Policy policy = row.policy(rules);
  const bool was_bounded = row.metric == "error" && row.evidence == Evidence::exact && !row.blocks;
  const bool is_proved = row.evidence == Evidence::exact || row.evidence == Evidence::paired;
  if (row.evidence == Evidence::exact) {
    compare_values(row, *row.base, *row.head, policy.tolerance);
  } else if (row.evidence == Evidence::paired && row.change && row.interval) {
    row.tolerance = paired_tolerance_of(row, policy);
    row.verdict = outcome_within(*row.change, *row.interval, *row.tolerance, row.better);
  }
  set_blocking(row, rules);
  row.blocks = row.blocks && is_proved && !was_bounded;
  return row;
}

}  // namespace

void apply_proved(Verdict& verdict, const std::vector<Row>& proved, const std::vector<Rule>& rules) {
  if (proved.empty()) return;
  using CaseKey = std::pair<std::string, CaseId>;
  std::map<SeriesId, const Row*> current;
  for (const Row& row : verdict.rows) current.emplace(row.series(), &row);

  std::vector<Row> rows;
  std::set<CaseKey> replaced;
  std::set<SeriesId> known;
  for (const Row& row : proved) {
    const auto found = current.find(row.series());
    rows.push_back(under_rules(row, found == current.end() ? nullptr : found->second, rules));
    replaced.emplace(row.hardware, row.id);
    known.insert(row.series());
    verdict.has_baseline = verdict.has_baseline || row.base || row.verdict == RowVerdict::broken_trunk;
  }
  for (Row& row : verdict.rows) {
    // A later run of the head may have failed, or measured more metrics, and those rows stay.
    const bool is_news = (row.verdict == RowVerdict::failed || row.head) && !known.contains(row.series());
    if (is_news || !replaced.contains({row.hardware, row.id})) rows.push_back(std::move(row));
  }
  verdict.rows = std::move(rows);
}

}  // namespace pawl::judge
