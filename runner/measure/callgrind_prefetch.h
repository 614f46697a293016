// Starts the workers of counted cases ahead of their turn, as Valgrind takes longer to load a worker than to
// count a small case.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "overhead/callgrind.h"
#include "runner/measure/worker.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// A worker for one case, which that process has not served before.
struct CaseProcess {
  explicit CaseProcess(const PlannedCase& planned);

  // Ends the worker, or hands it back to its pool. The worker must have finished its case.
  void end();

  std::optional<overhead::CallgrindRun> callgrind;  // Only a counted case has this.
  WorkerPool* pool = nullptr;
  std::unique_ptr<Worker> worker;
};

class CallgrindPrefetch {
 public:
  explicit CallgrindPrefetch(const std::vector<PlannedCase>& cases) : cases_(cases) {}

  // Returns the process of the case at `index` if the case is counted, and else null. Only the counted cases
  // that directly follow are started ahead, so no other worker is alive while a case is timed.
  [[nodiscard]] std::unique_ptr<CaseProcess> take(std::size_t index);

 private:
  const std::vector<PlannedCase>& cases_;
  std::map<std::size_t, std::unique_ptr<CaseProcess>> started_;
};

}  // namespace pawl::runner
