#include "regress/judge/steps/accepted.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/judge/causes/cause.h"
#include "regress/judge/row.h"

namespace pawl::judge {
namespace {

constexpr double kSizeSlack = 1e-9;
// An offered bound is this much above what was seen, so that it holds when the change is measured again.
constexpr double kHeadroom = 1.1;

// A row with no tolerance is held to an expected count, which is edited and not accepted.
bool is_acceptable(const Row& row) {
  return row.verdict == RowVerdict::regressed && row.base && row.head && row.tolerance;
}

std::string unit_of(const Row& row) {
  // "%" is taken by relative bounds.
  return row.unit.empty() ? "count" : row.unit == "%" ? "percent" : row.unit;
}

// Returns how much worse the row is, in the bound's unit, or nothing if the units do not convert.
std::optional<double> loss_in(const Bound& bound, const Row& row) {
  if (bound.is_relative()) return row.change ? std::optional(std::abs(*row.change) * 100) : std::nullopt;
  const std::optional<double> factor = conversion_factor(unit_of(row), bound.unit);
  return factor ? std::optional(std::abs(*row.head - *row.base) * *factor) : std::nullopt;
}

bool is_within(const Bound& bound, const Row& row) {
  const std::optional<double> loss = loss_in(bound, row);
  return loss && *loss <= bound.amount * (1 + kSizeSlack);
}

double up_to_two_digits(double value) {
  const double step = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::ceil(value / step - kSizeSlack) * step;
}

Bound bound_to_offer(const Row& row) {
  if (!row.change || is_decibels(row.unit)) {
    const double loss = std::abs(*row.head - *row.base);
    const bool is_whole = row.evidence == Evidence::exact && is_count(row.unit) && loss == std::floor(loss);
    return {up_to_two_digits(is_whole ? loss : loss * kHeadroom), unit_of(row)};
  }
  double loss = std::abs(*row.change);
  // Where the noise is unknown, the tolerance is the only guess at it.
  if (row.evidence == Evidence::tolerance) loss += *row.tolerance;
  if (row.interval) {
    const double far_end = std::abs(*row.change > 0 ? row.interval->high : row.interval->low);
    if (std::isfinite(far_end)) loss = std::max(loss, far_end);
  }
  return {up_to_two_digits(loss * 100 * kHeadroom)};
}

std::string line_for(const std::vector<Row*>& rows, bool names_hardware) {
  std::map<std::string, std::size_t> family_sizes;
  for (const Row* row : rows) ++family_sizes[family_of(row->id)];
  Acceptance line{
      {}, rows.front()->metric, names_hardware ? rows.front()->hardware : "*", bound_to_offer(*rows.front())};
  for (const Row* row : rows) {
    const std::string family = family_of(row->id);
    add_once(line.cases, family_sizes[family] <= kMostRowsListed ? row->id.label()
                         : family == row->id.name                ? family
                                                                 : family + "/*");
    line.bound.amount = std::max(line.bound.amount, bound_to_offer(*row).amount);
  }
  return line.line();
}

std::string refusal(const Acceptance& line, const Row& row) {
  if (line.already_in_base)
    return fmt::format("{} was for an earlier change, so this one needs a line of its own", line.place);
  if (loss_in(line.bound, row))
    return fmt::format("past the bound of {} that {} accepts", line.bound.text(), line.place);
  return fmt::format("the bound of {} at {} cannot measure this change; write it as {}", line.bound.text(),
                     line.place, bound_to_offer(row).text());
}

// Returns whether a line accepts the worst that the row could be, so that more rounds could not make it
// block.
bool is_surely_accepted(const Row& row, const std::vector<Acceptance>& acceptances) {
  return std::ranges::any_of(acceptances, [&](const Acceptance& line) {
    return !line.already_in_base && line.covers(row.series()) && line.bound.is_relative() && row.at_most &&
           *row.at_most * 100 <= line.bound.amount;
  });
}

void apply_to(Row& row, const std::vector<Acceptance>& acceptances) {
  const Acceptance* nearest = nullptr;
  const SeriesId series = row.series();
  for (const Acceptance& line : acceptances) {
    if (!line.covers(series)) continue;
    if (!line.already_in_base && is_within(line.bound, row)) {
      row.blocks = false;
      return add_note(row,
                      fmt::format("accepted up to {} by {}: {}", line.bound.text(), line.place, line.reason));
    }
    if (nearest == nullptr || nearest->already_in_base || !line.already_in_base) nearest = &line;
  }
  if (nearest != nullptr && row.blocks) add_note(row, refusal(*nearest, row));
}

}  // namespace

void offer_accept_lines(Verdict& verdict) {
  const bool several_machines = std::ranges::any_of(
      verdict.rows, [&](const Row& row) { return row.hardware != verdict.rows.front().hardware; });
  // One line accepts a metric's rows of one cause, or of one large family.
  std::map<std::vector<std::string>, std::vector<Row*>> groups;
  for (Row& row : verdict.rows) {
    if (!is_acceptable(row) || !row.blocks) continue;
    groups[{row.cause ? row.cause->function : family_of(row.id), row.cause ? row.cause->file : "", row.metric,
            row.hardware, bound_to_offer(row).unit}]
        .push_back(&row);
  }
  for (const auto& [key, rows] : groups) {
    const bool is_one_line = rows.front()->cause || rows.size() > kMostRowsListed;
    const std::string shared = is_one_line ? line_for(rows, several_machines) : "";
    for (Row* row : rows) row->accept_line = is_one_line ? shared : line_for({row}, several_machines);
  }
}

void apply_acceptances(Verdict& verdict, const std::vector<Acceptance>& acceptances) {
  for (Row& row : verdict.rows) {
    if (row.gap == Gap::unproven && is_surely_accepted(row, acceptances)) row.gap = Gap::none;
    if (is_acceptable(row)) apply_to(row, acceptances);
  }
  for (const Acceptance& line : acceptances) {
    if (line.undecided && !line.already_in_base)
      verdict.accepted_doubts[*line.undecided] = fmt::format("{}: {}", line.place, line.reason);
    const auto is_covered = [&](const Row& row) { return line.covers(row.series()); };
    // Another shard or machine may have the case, so the note is added only where it may explain a failure.
    if (line.already_in_base || line.undecided || verdict.passed() ||
        std::ranges::any_of(verdict.rows, is_covered))
      continue;
    add_once(verdict.notes, fmt::format("{} accepts '{}' of '{}', which this run does not have.", line.place,
                                        line.metric, join(line.cases, "', '")));
  }
}

}  // namespace pawl::judge
