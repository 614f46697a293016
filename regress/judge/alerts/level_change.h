// A series' change of level between two commits, and its way back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "regress/judge/alerts/alert_series.h"

namespace pawl::judge {

struct LevelChange {
  SeriesId series;
  std::string unit;
  Better better = Better::lower;
  double before = 0;
  double after = 0;
  Evidence evidence = Evidence::history;
  std::string good;  // The last commit at the old level,
  std::string bad;   // and the first at the new one.
  // What the series is followed under. Times `scale`, the two levels hold for that toolchain.
  TextMap toolchain;
  double scale = 1;
  std::string recovered_at;  // A commit; empty while the move stands.

  // How much worse than `before`: a fraction, or for `sqnr` decibels.
  [[nodiscard]] double loss(double value) const;
  [[nodiscard]] Row row() const;
};

struct LevelChanges {
  std::vector<LevelChange> regressions;   // Proved, and still there.
  std::vector<LevelChange> suspects;      // Timings that need a paired run, or more runs.
  std::vector<LevelChange> improvements;  // Recent ones.
  std::vector<LevelChange> unblamed;      // Between two runs of one commit, so the machine's doing,
  // unless noise misplaced the step. These are the losses among them, over the commits on either side.
  std::vector<LevelChange> possibly_misplaced;
};

[[nodiscard]] LevelChanges find_level_changes(const Timeline& timeline,
                                              const std::vector<AlertSeries>& watched);

// Sets `recovered_at` if the stored runs show the recovery, and follows the series to a new toolchain.
// Returns whether it still stands although its newest run is nearer the old level.
bool follow(LevelChange& change, const Timeline& timeline, const std::vector<AlertSeries>& watched);

// From a row that compares two commits here and now, if it proves a move past the threshold.
[[nodiscard]] std::optional<LevelChange> level_change_in(const Row& row, const Verdict& verdict,
                                                         double threshold);
// Whether a row that compares the move's good commit with a later one proves it undone.
[[nodiscard]] bool proves_recovery(const Row& row, const LevelChange& change, double threshold);

}  // namespace pawl::judge
