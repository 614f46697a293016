#include "flows/backfill/survey.h"

#include <algorithm>
#include <cmath>

namespace pawl::flows {
namespace {

// Pairing more series would not narrow a move any sooner.
constexpr std::size_t kMostSeriesOfStep = 12;
// A round or two give no useful interval, but are seldom wrong by this much. That will do for a large move,
// as the commit that the search ends at is confirmed anyway.
constexpr double kRoughReach = kLargeMove / 3;

// Returns the commit between the two that is nearest to their middle and `fits`.
template <typename Fits>
std::optional<std::size_t> middle_of(std::size_t from, std::size_t to, Fits fits) {
  const auto distance = [&](std::size_t commit) { return std::max(commit - from, to - commit); };
  std::optional<std::size_t> middle;
  for (std::size_t commit = from + 1; commit < to; ++commit) {
    if (fits(commit) && (!middle || distance(commit) < distance(*middle))) middle = commit;
  }
  return middle;
}

// An end that does not build gives way to a commit further in. The steps double, as the commits beside a
// broken one are often broken too.
std::optional<std::size_t> missing_end(const Survey& survey, bool is_newest) {
  const auto place = [&](std::size_t inward) { return is_newest ? survey.commits - 1 - inward : inward; };
  for (std::size_t inward = 0; inward < survey.commits;
       inward = std::max(inward + 1, std::min(2 * inward, survey.commits - 1))) {
    if (survey.measured.contains(place(inward))) return std::nullopt;
    if (!survey.unbuilt.contains(place(inward))) return place(inward);
  }
  return std::nullopt;
}

std::optional<SurveyStep> step_for_move(const Survey& survey, const std::vector<Move>& moves) {
  for (const Move& largest : moves) {
    const auto builds = [&](std::size_t commit) { return !survey.unbuilt.contains(commit); };
    const std::optional<std::size_t> middle = middle_of(largest.from, largest.to, [&](std::size_t commit) {
      return builds(commit) && !survey.asked.contains({commit, largest.series});
    });
    SurveyStep step{middle.value_or(largest.to), middle ? std::nullopt : std::optional(largest.from)};
    // The series has no value at the commits between, so the move cannot be narrowed.
    if (!middle && middle_of(largest.from, largest.to, builds)) continue;
    step.series.push_back(largest.series);
    step.is_rough = middle && std::abs(largest.size) >= kLargeMove;
    for (const Move& move : moves) {
      if (step.is_rough && std::abs(move.size) < kLargeMove) break;
      const bool is_concerned = middle ? move.from < *middle && *middle < move.to
                                       : move.from < step.commit && step.commit <= move.to;
      if (is_concerned && &move != &largest && step.series.size() < kMostSeriesOfStep)
        step.series.push_back(move.series);
    }
    return step;
  }
  return std::nullopt;
}

}  // namespace

void Survey::add(std::size_t commit, std::size_t newest, const std::vector<judge::Row>& rows) {
  // The margin keeps noise at the tolerance from starting a search.
  constexpr double kMargin = 1.5;
  for (const judge::Row& row : rows) {
    asked.emplace(commit, row.series());
    const bool is_known = row.evidence == judge::Evidence::exact || row.is_paired();
    if (!is_known || row.ignored || !(row.change > -1.0) || !row.tolerance) continue;
    const double reach =
        row.interval || row.verdict != judge::RowVerdict::unchanged ? kRoughReach : *row.tolerance;
    Level level{-std::log1p(*row.change)};
    level.low = std::max(level.value - reach, row.interval ? -std::log1p(row.interval->high) : -HUGE_VAL);
    level.high = std::min(level.value + reach, row.interval ? -std::log1p(row.interval->low) : HUGE_VAL);
    SeriesLevels& own = series[row.series()];
    own.least_move = std::log1p(kMargin * *row.tolerance);
    own.levels[newest] = {};
    own.levels[commit] = level;
  }
}

std::vector<Move> open_moves(const Survey& survey) {
  std::vector<Move> moves;
  for (const auto& [series, own] : survey.series) {
    for (auto from = own.levels.begin(), to = std::next(from); to != own.levels.end(); from = to++) {
      const double size = to->second.value - from->second.value;
      const bool are_apart = to->second.low > from->second.high || to->second.high < from->second.low;
      const bool is_examined =
          survey.examined.contains(to->first) && !middle_of(from->first, to->first, [&](std::size_t commit) {
            return !survey.unbuilt.contains(commit);
          });
      if (are_apart && std::abs(size) > own.least_move && !is_examined)
        moves.push_back({series, from->first, to->first, size});
    }
  }
  std::ranges::stable_sort(moves, std::greater<>(), [](const Move& move) { return std::abs(move.size); });
  return moves;
}

std::optional<SurveyStep> next_step(const Survey& survey) {
  for (const bool is_newest : {true, false}) {
    if (const std::optional<std::size_t> end = missing_end(survey, is_newest))
      return SurveyStep{.commit = *end, .is_end = true};
  }
  if (std::optional<SurveyStep> step = step_for_move(survey, open_moves(survey))) return step;
  std::optional<SurveyStep> step;
  std::size_t longest = 0;
  for (std::size_t start = 0, end = 0; end <= survey.commits; ++end) {
    if (end < survey.commits && !survey.measured.contains(end) && !survey.unbuilt.contains(end)) continue;
    if (end - start > longest) step = SurveyStep{(start + end) / 2};
    longest = std::max(longest, end - start);
    start = end + 1;
  }
  return step;
}

}  // namespace pawl::flows
