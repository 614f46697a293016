// Runs cases under the probe, which records where their time and their allocations fall.
#pragma once

#include <memory>

#include "overhead/probe_log.h"
#include "runner/measure/worker.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

struct ProbeRequest {
  Seconds time{};       // The case is sampled for about this long, or not at all if this is zero.
  Seconds iteration{};  // The usual time of one call, for a harness that must be told how many to make.
  bool with_heap = false;

  [[nodiscard]] std::uint64_t iterations() const {
    return time > Seconds::zero() ? static_cast<std::uint64_t>(time / iteration) + 1 : 0;
  }
};

// Makes the command's processes log to `folder`.
[[nodiscard]] Command under_probe(Command command, const fs::path& folder);

// A prober keeps a worker that is slow to start from one case to the next.
class Prober {
 public:
  // Gives nothing for a harness that cannot be probed. Throws CaseEnded and InputError.
  [[nodiscard]] overhead::Probed probe(const PlannedCase& planned, const ProbeRequest& request);

 private:
  std::optional<TemporaryFolder> folder_;
  const Catalog* catalog_ = nullptr;
  std::unique_ptr<Worker> worker_;
};

// Samples the whole of the command, again and again until `time` has passed. Throws CaseEnded.
[[nodiscard]] overhead::Probed probe_command(const PlannedCommand& planned, const std::string& filter,
                                             Seconds time);

// Adds the metrics `allocations` and `peak_heap`. Throws CaseEnded and InputError.
void count_allocations(const PlannedCase& planned, CaseResult& result);

}  // namespace pawl::runner
