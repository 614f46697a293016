#include "runner/measure/worker_pool.h"

#include <tuple>

#include "core/process/environment.h"

namespace pawl::runner {

WorkerPool::~WorkerPool() {
  try {
    release();
  } catch (const std::exception&) {
    idle_.reset();
  }
}

bool WorkerPool::start_for(const CaseId& id, const Command& command, Seconds timeout) {
  if (idle_ && !served_.contains(id)) return false;
  release();
  Command seeded = command;
  // Both sides number their workers alike, so in each round they have the same seed for Python's hashes.
  if (!environment_variable("PYTHONHASHSEED"))
    seeded.environment["PYTHONHASHSEED"] = std::to_string(++started_);
  idle_ = std::make_unique<Worker>(seeded, timeout);
  return true;
}

void WorkerPool::wait_until_loaded() {
  try {
    if (idle_) std::ignore = idle_->memory_fits_both();
    if (idle_) idle_->pause();
  } catch (const CaseEnded&) {
    // The next case starts another worker, meets the same failure, and reports it.
    idle_.reset();
  }
}

std::unique_ptr<Worker> WorkerPool::take(const CaseId& id, const Command& command, Seconds timeout) {
  start_for(id, command, timeout);
  served_.insert(id);
  idle_->resume();
  idle_->restart_clock(timeout);
  return std::move(idle_);
}

void WorkerPool::give_back(std::unique_ptr<Worker> worker) {
  idle_ = std::move(worker);
  idle_->pause();
}

void WorkerPool::release() {
  served_.clear();
  if (const std::unique_ptr<Worker> worker = std::move(idle_)) {
    worker->resume();
    worker->quit();
  }
}

}  // namespace pawl::runner
