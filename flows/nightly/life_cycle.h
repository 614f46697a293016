// What one night does to the alerts, wherever they are kept: close, raise, bisect and announce.
#pragma once

#include <functional>
#include <vector>

#include "flows/nightly/remeasure.h"
#include "regress/judge/alerts/alerts.h"
#include "regress/report/nightly_report.h"

namespace pawl::flows {

// Where alerts are kept from one night to the next: in the store, or in GitHub's issues.
// In a dry run, a memory changes only its own copy of the alerts.
class AlertMemory {
 public:
  using Edit = std::function<void(std::vector<judge::Alert>&)>;

  virtual ~AlertMemory() = default;

  // Returns the alerts as they were last read or updated, oldest first.
  [[nodiscard]] const std::vector<judge::Alert>& alerts() const { return alerts_; }
  // Lets `edit` change and append alerts. `edit` must be quick, as other jobs may be waiting, and it also
  // sees what those jobs have changed. Returns false if the memory has failed.
  virtual bool update(const Edit& edit) = 0;
  // Sends each receiver the notices that it is owed, and remembers that the night has been reported.
  virtual void announce() = 0;
  // Stops whatever the memory runs on this machine, so that cases can be timed. The next call restarts it.
  virtual void release() {}

 protected:
  std::vector<judge::Alert> alerts_;
};

struct NightFindings {
  std::vector<judge::LevelChange> regressions;  // These level changes are proved, and not accepted.
  std::vector<judge::LevelChange> recoveries;   // Paired runs have proved these level changes undone.
  // Brings an alert's level change up to date with the stored runs. It is empty without history.
  std::function<void(judge::LevelChange&)> follow;
};

// Applies the findings to the memory's alerts, and lists the alerts in `night`. With a `bisector`, open
// alerts are bisected if `night` reports on their hardware. Returns false if the memory's update failed.
[[nodiscard]] bool advance_alerts(AlertMemory& memory, const NightFindings& findings,
                                  const judge::OrderedCommits& line, Remeasurer* bisector,
                                  report::NightlyReport& night);

}  // namespace pawl::flows
