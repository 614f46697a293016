// Decides which commit a backfill measures next. The functions are pure. A commit is named by its place in
// the range, the oldest first.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "regress/judge/verdict.h"

namespace pawl::flows {

inline constexpr double kLargeMove = 0.3;  // This is the logarithm of a ratio.

// A series' value at a commit, as the logarithm of its ratio to the value at the commit that was measured
// first, which is the newest unless that does not build.
struct Level {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct SeriesLevels {
  double least_move = 0;  // A smaller move is not followed.
  std::map<std::size_t, Level> levels;
};

struct Survey {
  std::size_t commits = 0;
  std::set<std::size_t> measured;
  std::set<std::size_t> unbuilt;
  std::map<SeriesId, SeriesLevels> series;
  std::set<std::pair<std::size_t, SeriesId>>
      asked;                       // Each was paired with the newest commit, if to no avail.
  std::set<std::size_t> examined;  // Each of these was compared with the nearest older commit that builds.

  // Adds the levels of `commit` from the rows that compare it, as the base, with `newest`.
  void add(std::size_t commit, std::size_t newest, const std::vector<judge::Row>& rows);
};

// A series differs between two commits, and has no level between them.
struct Move {
  SeriesId series;
  std::size_t from = 0;
  std::size_t to = 0;
  double size = 0;  // The logarithm of the ratio.
};

// Returns the moves that have not been examined, the largest first.
[[nodiscard]] std::vector<Move> open_moves(const Survey& survey);

struct SurveyStep {
  std::size_t commit = 0;
  // If this is set, the commit is compared with that older one, and else with the newest commit.
  std::optional<std::size_t> parent;
  std::vector<SeriesId> series;  // With none, every series is compared.
  bool is_end = false;
  bool is_rough = false;  // The moves are so large that a few rounds will do.
};

// The ends come first. Then the largest move is narrowed down to its commit, and then the next. With no move
// left, the longest stretch of unmeasured commits is halved.
[[nodiscard]] std::optional<SurveyStep> next_step(const Survey& survey);

}  // namespace pawl::flows
