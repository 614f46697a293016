// Where alerts are kept from one night to the next: in the store, or in GitHub's issues.
#pragma once

#include <functional>
#include <vector>

#include "regress/judge/alerts/alerts.h"

namespace pawl::flows {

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

}  // namespace pawl::flows
