// Lets a worker that is slow to start serve many cases, but none of them twice.
#pragma once

#include <memory>
#include <set>

#include "runner/measure/worker.h"

namespace pawl::runner {

// All samples from one process share a bias, such as that of its memory layout, so a case's second round
// needs another process.
class WorkerPool {
 public:
  WorkerPool() = default;
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Starts a worker, unless there is one that has not served the case. Returns whether it started one.
  bool start_for(const CaseId& id, const Command& command, Seconds timeout);
  // Returns once the worker that was started has loaded, or has failed to.
  void wait_until_loaded();
  [[nodiscard]] std::unique_ptr<Worker> take(const CaseId& id, const Command& command, Seconds timeout);
  // The worker must have finished its case. It is paused until it is needed.
  void give_back(std::unique_ptr<Worker> worker);
  // Lets the worker end by itself, so that its fixtures are torn down.
  void release();

 private:
  std::unique_ptr<Worker> idle_;
  std::set<CaseId> served_;
  int started_ = 0;
};

}  // namespace pawl::runner
