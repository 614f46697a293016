// A worker that is slow to start, and so serves many cases, but none of them twice.
#pragma once

#include <memory>
#include <set>

#include "runner/measure/worker.h"

namespace pawl::runner {

// Samples of one process share its luck, so a case's second round needs another process.
class WorkerPool {
 public:
  WorkerPool() = default;
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Makes sure that a worker which has not served the case is there or starting. Returns whether it started
  // one.
  bool start_for(const CaseId& id, const Command& command, Seconds timeout);
  // Returns once the worker that was started has loaded, or has failed to.
  void wait_until_loaded();
  [[nodiscard]] std::unique_ptr<Worker> take(const CaseId& id, const Command& command, Seconds timeout);
  // The worker must be between two cases. It is stopped until it is needed.
  void give_back(std::unique_ptr<Worker> worker);
  // Lets the worker end by itself, so that its fixtures are torn down.
  void release();

 private:
  std::unique_ptr<Worker> idle_;
  std::set<CaseId> served_;
  int started_ = 0;
};

}  // namespace pawl::runner
