#include "regress/report/wording.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <tuple>

#include "core/results/units.h"
#include "core/text/json.h"
#include "core/text/text.h"
#include "regress/judge/doubts.h"
#include "regress/judge/row.h"
#include "regress/judge/steps/paired.h"

namespace pawl::report {
namespace {

enum class Urgency { blocks, warns, doubtful, apart, rest, ignored };

constexpr std::array kWorstOutcomeFirst{
    judge::RowVerdict::failed, judge::RowVerdict::regressed,    judge::RowVerdict::broken_trunk,
    judge::RowVerdict::flaky,  judge::RowVerdict::missing,      judge::RowVerdict::improved,
    judge::RowVerdict::added,  judge::RowVerdict::inconclusive, judge::RowVerdict::unchanged};

std::optional<double> difference(const judge::Row& row) {
  if (!row.base || !row.head || !std::isfinite(*row.head - *row.base)) return std::nullopt;
  return *row.head - *row.base;
}

// Returns a fraction that is above zero where the value rose. `change` has the other sign if the base is
// negative.
double relative_rise(const judge::Row& row) {
  if (row.change) return row.base && *row.base < 0 ? -*row.change : *row.change;
  const double rise = difference(row).value_or(0);
  return rise == 0 ? 0 : rise / std::abs(*row.base);
}

double harm(const judge::Row& row) { return judge::harm_of(relative_rise(row), row.better); }

bool exceeds_tolerance(const judge::Row& row) {
  const double size = is_decibels(row.unit) ? difference(row).value_or(0) : relative_rise(row);
  return row.tolerance && std::abs(size) > *row.tolerance;
}

Urgency urgency(const judge::Row& row) {
  if (row.blocks) return Urgency::blocks;
  if (row.ignored) return Urgency::ignored;
  if (is_warning(row)) return Urgency::warns;
  if (row.verdict == judge::RowVerdict::flaky || row.verdict == judge::RowVerdict::broken_trunk)
    return Urgency::apart;
  if (row.gap == judge::Gap::unproven || row.gap == judge::Gap::skipped || judge::is_placement(row))
    return Urgency::doubtful;
  return row.verdict == judge::RowVerdict::inconclusive && exceeds_tolerance(row) ? Urgency::doubtful
                                                                                  : Urgency::rest;
}

auto sort_key(const judge::Row& row) {
  const auto rank = std::find(kWorstOutcomeFirst.begin(), kWorstOutcomeFirst.end(), row.verdict);
  // Among improvements, the largest is the news.
  return std::tuple(urgency(row), rank, row.verdict == judge::RowVerdict::improved ? harm(row) : -harm(row));
}

// An interval is shown with as many digits as keep each of its ends on the right side of zero and of the
// tolerance.
std::string interval_text(const judge::Row& row) {
  const auto [low, high] = *row.interval;
  const double margin = (high - low) / 2;
  if (!(margin > 0 && std::isfinite(margin * 100))) return {};
  const auto read = [](std::string text) {
    std::erase_if(text, [](char letter) { return letter == '%' || letter == ','; });
    return parse_number(text).value_or(0) / 100;
  };
  const auto zone_of = [&](double end) {
    return std::pair(end > 0   ? 1
                     : end < 0 ? -1
                               : 0,
                     std::abs(end) > row.tolerance.value_or(0) + judge::kRoundingSlack);
  };
  const double shown = read(format_change(*row.change));
  const double shown_margin = read(format_change(margin));
  if (std::abs(low + margin - *row.change) <= margin / 4 && zone_of(shown - shown_margin) == zone_of(low) &&
      zone_of(shown + shown_margin) == zone_of(high))
    return " ±" + format_change(margin).substr(1);
  const auto end_text = [&](double end) {
    std::string text = format_change(end);
    for (int digits = 2; digits <= 4 && zone_of(read(text)) != zone_of(end); ++digits)
      text = fmt::format("{:+.{}f}%", 100 * end, digits);
    return text;
  };
  return fmt::format(" [{}, {}]", end_text(low), end_text(high));
}

// Returns the word under which the headline counts the row.
std::string tally_word(const judge::Row& row) {
  if (urgency(row) == Urgency::ignored) return "ignored";
  if (is_warning(row)) return "warning";
  if (row.blocks && row.verdict == judge::RowVerdict::improved) return "improved but not locked in";
  return judge::kRowVerdictWords.name(row.verdict);
}

std::string proof_text(const judge::Verdict& verdict) {
  const std::optional<judge::Proof> proof = judge::proof_of(verdict.rows);
  if (!proof) return {};
  // The bound is rounded up, so that the sentence stays true.
  const double percent = std::max(1.0, std::ceil(proof->at_most * 1000 - 1e-6)) / 10;
  return fmt::format("; no case is more than {:.1f}% {}{}", percent, proof->is_of_speed ? "slower" : "worse",
                     proof->is_one_reading ? " in these readings" : "");
}

std::string side_text(const judge::SideName& side, const char* role, std::string (*quote)(std::string_view)) {
  const std::string commit = quote(short_commit(side.commit));
  const std::string label = side.label == side.commit ? "" : quote(side.label);
  if (commit.empty()) return label.empty() ? role : label;
  return label.empty() ? commit : fmt::format("{} ({})", commit, label);
}

}  // namespace

std::string case_text(const CaseId& id) {
  return id.version == 1 ? id.label() : fmt::format("{} v{}", id.label(), id.version);
}

std::string params_json(const CaseId& id) { return dump_json(id.params); }

std::string value_text(const std::string& metric, std::optional<double> value, const std::string& unit) {
  if (!value) return {};
  const bool is_share = metric.ends_with("_share") && unit == "ratio";
  return is_share ? format_value(*value * 100, "%") : format_value(*value, unit);
}

bool is_warning(const judge::Row& row) {
  return !row.blocks && !row.ignored &&
         (row.verdict == judge::RowVerdict::regressed || row.verdict == judge::RowVerdict::failed);
}

bool needs_attention(const judge::Row& row) { return urgency(row) < Urgency::apart; }

bool stands_apart(const judge::Row& row) { return urgency(row) == Urgency::apart; }

RowList worst_first(const judge::Verdict& verdict) {
  // Rows are large, so sorting them by keys of their own stays in the cache.
  std::vector<std::pair<decltype(sort_key(judge::Row{})), const judge::Row*>> keyed;
  keyed.reserve(verdict.rows.size());
  for (const judge::Row& row : verdict.rows) keyed.emplace_back(sort_key(row), &row);
  std::stable_sort(keyed.begin(), keyed.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  RowList rows;
  rows.reserve(keyed.size());
  for (const auto& entry : keyed) rows.push_back(entry.second);
  return rows;
}

std::string outcome_text(const judge::Row& row) {
  return judge::kRowVerdictWords.name(row.verdict) + (urgency(row) == Urgency::ignored ? " (ignored)" : "");
}

std::string change_text(const judge::Row& row) {
  // Where a ratio exists and the judge gave none, a value is invalid and a difference would mislead.
  if (const auto rise = difference(row);
      rise && (is_decibels(row.unit) || (*rise != 0 && !std::isfinite(*rise / *row.base * 100)))) {
    return (*rise > 0 ? "+" : "") + value_text(row.metric, rise, row.unit);
  }
  if (!row.change || !std::isfinite(*row.change * 100)) return {};
  return format_change(*row.change) + (row.interval ? interval_text(row) : "");
}

std::string tolerance_text(const judge::Row& row) {
  if (!row.tolerance || !std::isfinite(*row.tolerance * 100)) return {};
  return is_decibels(row.unit) ? format_value(*row.tolerance, "dB") : format_percent(*row.tolerance);
}

std::string detectable_text(const judge::Row& row) {
  if (!row.detectable || !std::isfinite(*row.detectable * 100)) return {};
  const std::string text = format_change(std::abs(*row.detectable));
  return text.substr(text.starts_with('+') ? 1 : 0);
}

std::string evidence_text(const judge::Row& row) {
  return row.change || (row.base && row.head) ? judge::kEvidenceWords.name(row.evidence) : "";
}

std::string derived_text(const judge::Row& row) {
  std::vector<std::string> parts;
  for (const auto& [name, derived_metric] : row.derived) {
    if (!derived_metric.base && !derived_metric.head) continue;
    parts.push_back(fmt::format(
        "{} {}{}{}", name, value_text(name, derived_metric.base, derived_metric.unit),
        derived_metric.base ? " → " : "",
        derived_metric.head ? value_text(name, derived_metric.head, derived_metric.unit) : "none"));
  }
  return join(parts, ", ");
}

std::string count_text(std::span<const judge::Row* const> rows) {
  std::vector<std::string> words;
  std::map<std::string, std::size_t> counts;
  for (const judge::Row* row : rows) {
    const std::string word = tally_word(*row);
    if (counts[word]++ == 0) words.push_back(word);
  }
  for (std::string& word : words) {
    word = word == "warning" ? count_of(counts[word], word) : fmt::format("{} {}", counts[word], word);
  }
  return join(words, ", ");
}

std::string headline(const judge::Verdict& verdict, const RowList& rows) {
  const bool lacks_baseline = !verdict.has_baseline && verdict.doubts.empty();
  const std::string outcome =
      fmt::format("Performance check {}{}", judge::kOutcomeWords.name(verdict.outcome()),
                  lacks_baseline ? ", with no baseline yet, so nothing was compared" : "");
  if (rows.empty()) return lacks_baseline ? outcome : outcome + ": nothing to compare";
  return outcome + ": " + count_text(rows) + (verdict.passed() ? proof_text(verdict) : "");
}

std::vector<std::string> doubt_lines(const judge::Verdict& verdict) {
  std::vector<std::string> lines;
  lines.reserve(verdict.doubts.size());
  for (const judge::Doubt& doubt : verdict.doubts) lines.push_back(trim(doubt.cause + " " + doubt.remedy));
  return lines;
}

std::string sides_text(const judge::Verdict& verdict, std::string (*quote)(std::string_view)) {
  const std::string head = side_text(verdict.head, "head", quote);
  return verdict.has_baseline ? side_text(verdict.base, "base", quote) + " → " + head : head;
}

std::optional<std::string> sole_hardware(const judge::Verdict& verdict) {
  std::string first = verdict.rows.empty() ? "" : verdict.rows.front().hardware;
  const auto shares = [&](const judge::Row& row) { return row.hardware == first; };
  if (!std::all_of(verdict.rows.begin(), verdict.rows.end(), shares)) return std::nullopt;
  return first;
}

}  // namespace pawl::report
