// Measures past commits, so that a project has a history from its first day.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/text/output_format.h"
#include "flows/project/measure.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

struct BackfillRequest {
  std::string range;  // "OLD..NEW", or "OLD" for "OLD..HEAD". OLD itself is measured too.
  MeasureOptions measuring;
  // With a budget, commits are paired in order to find the moves. With none, every commit is only measured.
  std::optional<Seconds> budget;
  bool restart = false;  // Forget the comparisons, and the builds that failed.
};

// Rows that moved between two commits.
struct FoundChange {
  std::string from;
  std::string to;
  std::size_t commits = 1;  // The change is in one of this many commits.
  std::string subject;      // The subject is that of `to`.
  std::vector<judge::Row> rows;
};

struct Backfill {
  std::size_t commits = 0;
  std::size_t measured = 0;  // This count includes the commits that were stored before.
  std::size_t builds = 0;
  std::vector<std::string> unbuilt;
  std::vector<FoundChange> changes;  // Oldest first.
};

// Stores each run as soon as it is measured. Throws InputError, EnvironmentError and Interrupted.
[[nodiscard]] Backfill backfill(const Project& project, const BackfillRequest& request);

[[nodiscard]] std::string render_backfill(const Backfill& backfill, Format format);

}  // namespace pawl::flows
