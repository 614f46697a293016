// Adapts the harnesses whose programs run each case in a process of its own, and time it themselves.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "overhead/trace.h"
#include "runner/measure/launch.h"
#include "runner/measure/prober.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// How long one process measures its case.
struct Stretch {
  Seconds time{};
  std::uint64_t iterations = 0;  // If not 0, this replaces `time` for a harness that takes a number.
  int repetitions = 1;
};

class Adapter {
 public:
  virtual ~Adapter() = default;

  // The launch's run has exactly one result, which is the case's.
  [[nodiscard]] virtual Launch launch(const PlannedCase& planned, const Stretch& stretch) const = 0;
  // A shorter stretch would give the time of the case's set-up, and not of its loop.
  [[nodiscard]] virtual Seconds least_stretch(const PlannedCase& /*planned*/) const { return {}; }
  // Turns need a harness that reads the clock through the C library.
  [[nodiscard]] virtual bool may_take_turns() const { return false; }
  [[nodiscard]] virtual CaseResult count(const PlannedCase& planned,
                                         const std::optional<fs::path>& profile_folder) const;
  // Leaves out what the harness cannot give. Throws CaseEnded.
  [[nodiscard]] virtual overhead::Probed probe(const PlannedCase& /*planned*/,
                                               const ProbeRequest& /*request*/) const {
    return {};
  }
};

// An adapter whose cases the look can trace.
class TracingAdapter : public Adapter {
 public:
  // Leaves out the cases that cannot be traced.
  [[nodiscard]] virtual overhead::Traces trace(const std::vector<const PlannedCase*>& cases,
                                               const overhead::TraceRequest& request) const = 0;
};

// Returns null if the catalog has no adapter, or one that cannot trace.
[[nodiscard]] inline const TracingAdapter* tracing_adapter_of(const Catalog& catalog) {
  return dynamic_cast<const TracingAdapter*>(catalog.adapter.get());
}

// These two throw UnlistedWorker. `program` is the benchmarks' program with its flags.
[[nodiscard]] Catalog list_google_benchmark(const Command& program);
// The arguments of `go` are the flags and the packages for `go test`.
[[nodiscard]] Catalog list_go(const Command& go);

[[nodiscard]] CaseResult measure_adapted(const PlannedCase& planned,
                                         const std::optional<fs::path>& profile_folder);

// Returns the planned case with what the harness reported of it, or with the reason why nothing was reported.
[[nodiscard]] CaseResult result_for(const PlannedCase& planned, const CaseResult* reported,
                                    const Output& output);

// Returns a regular expression that matches the text literally, in POSIX's extended syntax and in Go's.
[[nodiscard]] std::string literal_regex(const std::string& text);

}  // namespace pawl::runner
