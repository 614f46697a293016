// Harnesses whose programs run a case in a process of its own, and time it themselves.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "overhead/trace.h"
#include "runner/measure/launch.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// How long one process measures its case.
struct Stretch {
  Seconds time{};
  std::uint64_t iterations = 0;  // If it is not 0, it stands in for `time` where the harness can take it.
  int repetitions = 1;
};

class Adapter {
 public:
  virtual ~Adapter() = default;

  // The run has exactly one result, which is the case's.
  [[nodiscard]] virtual Launch launch(const PlannedCase& planned, const Stretch& stretch) const = 0;
  // A shorter stretch would give the time of the case's set-up, and not of its loop.
  [[nodiscard]] virtual Seconds least_stretch(const PlannedCase& /*planned*/) const { return {}; }
  // Whether the harness reads the clock through the C library.
  [[nodiscard]] virtual bool may_take_turns() const { return false; }
  [[nodiscard]] virtual CaseResult count(const PlannedCase& planned,
                                         const std::optional<fs::path>& profile_folder) const;
  [[nodiscard]] virtual bool can_trace() const { return false; }
  // It leaves out the cases that it cannot trace.
  [[nodiscard]] virtual overhead::Traces trace(const std::vector<const PlannedCase*>& /*cases*/,
                                               const overhead::TraceRequest& /*request*/) const {
    return {};
  }
};

// Each throws UnlistedWorker. `program` is the benchmarks' program with its flags.
[[nodiscard]] Catalog list_google_benchmark(const Command& program);
// `go` is `go test` with its flags and packages.
[[nodiscard]] Catalog list_go(const Command& go);

[[nodiscard]] CaseResult measure_adapted(const PlannedCase& planned,
                                         const std::optional<fs::path>& profile_folder);

// The planned case with what the harness has reported of it, or with the reason why there is nothing.
[[nodiscard]] CaseResult result_for(const PlannedCase& planned, const CaseResult* reported,
                                    const Output& output);

// A regular expression for just that text, in POSIX's extended syntax and in Go's.
[[nodiscard]] std::string literal_regex(const std::string& text);

}  // namespace pawl::runner
