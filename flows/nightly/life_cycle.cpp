#include "flows/nightly/life_cycle.h"

#include <algorithm>

#include "core/text/clock.h"

namespace pawl::flows {
namespace {

void mark_recovery(judge::LevelChange& change, const NightFindings& findings) {
  if (findings.follow) findings.follow(change);
  for (const judge::LevelChange& undone : findings.recoveries) {
    if (change.recovered_at.empty() && undone.series == change.series && undone.bad == change.bad)
      change.recovered_at = undone.recovered_at;
  }
}

// A bisection takes long, so it works on a copy of the alert, and only its result is an update.
void bisect_alerts(AlertMemory& memory, Remeasurer& bisector, const report::NightlyReport& night) {
  const auto is_reported = [&](const judge::LevelChange& change) {
    return night.commits.contains(change.series.hardware);
  };
  std::vector<judge::Alert> copies = memory.alerts();
  for (judge::Alert& alert : copies) {
    if (std::ranges::none_of(alert.changes, is_reported)) continue;
    memory.release();
    if (!bisector.bisect(alert)) continue;
    memory.update([&](std::vector<judge::Alert>& alerts) {
      judge::blame(alerts, alert.id, alert.commit, alert.bisection);
    });
  }
}

}  // namespace

bool advance_alerts(AlertMemory& memory, const NightFindings& findings, const judge::OrderedCommits& line,
                    Remeasurer* bisector, report::NightlyReport& night) {
  std::vector<judge::Alert> before;
  const auto close_and_raise = [&](std::vector<judge::Alert>& alerts) {
    before = alerts;
    for (judge::Alert& alert : alerts) {
      for (judge::LevelChange& change : alert.changes) mark_recovery(change, findings);
    }
    judge::close_recovered(alerts, now());
    judge::raise_alerts(alerts, findings.regressions, line, now());
  };
  if (!memory.update(close_and_raise)) return false;
  if (bisector != nullptr) bisect_alerts(memory, *bisector, night);
  memory.announce();
  night.sort_alerts(before, memory.alerts());
  std::erase_if(night.improvements, [&](const judge::LevelChange& change) {
    return judge::is_recovery(change, memory.alerts(), line);
  });
  return true;
}

}  // namespace pawl::flows
