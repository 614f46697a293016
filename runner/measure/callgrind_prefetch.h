// Valgrind takes longer to load a worker than to count a small case, so the next ones load meanwhile.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "overhead/callgrind.h"
#include "runner/measure/worker.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// A process that has not served this case yet.
struct CaseProcess {
  explicit CaseProcess(const PlannedCase& planned);

  // Ends the process, or hands it back to its pool. It must be between two cases.
  void end();

  std::optional<overhead::CallgrindRun> callgrind;  // For a counted case.
  WorkerPool* pool = nullptr;
  std::unique_ptr<Worker> worker;
};

class CallgrindPrefetch {
 public:
  explicit CallgrindPrefetch(const std::vector<PlannedCase>& cases) : cases_(cases) {}

  // The process of that case if it is counted, and else null. The counted cases that directly follow it
  // start too. So nothing else is alive while a case is timed.
  [[nodiscard]] std::unique_ptr<CaseProcess> take(std::size_t index);

 private:
  const std::vector<PlannedCase>& cases_;
  std::map<std::size_t, std::unique_ptr<CaseProcess>> started_;
};

}  // namespace pawl::runner
