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
  // A harness serves its cases one after another. A worker that forks is reused only while it is fresh.
  enum class Reuse { always, if_fresh };

  explicit WorkerPool(Reuse reuse) : reuse_(reuse) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  [[nodiscard]] bool has_worker_for(const CaseId& id) const { return idle_ && !served_.contains(id); }
  // Starts a worker, unless there is one that has not served the case. Returns whether it started one.
  bool start_for(const CaseId& id, const Command& command, Seconds timeout);
  [[nodiscard]] pid_t idle_process() const { return idle_->pid(); }
  // Returns once the worker that was started has loaded, or has failed to.
  void wait_until_loaded();
  [[nodiscard]] std::unique_ptr<Worker> take(const CaseId& id, const Command& command, Seconds timeout);
  // The worker must have finished its case. It is paused until it is needed.
  void give_back(std::unique_ptr<Worker> worker);
  // Lets the worker end by itself, so that its fixtures are torn down.
  void release();

 private:
  Reuse reuse_;
  std::unique_ptr<Worker> idle_;
  TextMap environment_;  // The variables of the command that started the worker.
  std::set<CaseId> served_;
  int started_ = 0;
};

}  // namespace pawl::runner
