// Describes the code that one case ran.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/results/run.h"

namespace pawl::overhead {

struct Trace {
  // The instructions that native code ran, by the file and the symbol that hold them.
  std::map<std::pair<std::string, std::string>, std::uint64_t> instructions;
  int calls = 1;
  // The next three are simulated, and only on request.
  double near_misses = 0;  // Data that the first cache lacked.
  double far_misses = 0;   // Data that the last cache lacked too.
  double mispredictions = 0;
  std::string digest;      // A worker that traces itself, as Python's does, gives only a digest of the code.
  bool is_opaque = false;  // The case waits, or hands work to threads, so its code does not decide its time.

  // These two estimate lost cycles. The instruction cache is left out, as code placement alone changes its
  // misses.
  [[nodiscard]] double stalls_of_misses() const { return 10 * near_misses + 100 * far_misses; }
  [[nodiscard]] double stalls() const { return stalls_of_misses() + 10 * mispredictions; }
  [[nodiscard]] double all_instructions() const;
};

using Traces = std::map<CaseId, Trace>;

struct TraceRequest {
  int iterations = 1;
  bool simulates_stalls = false;  // Simulation is slower, but shows data that makes the same code stall more.
};

// Returns the options that callgrind needs to make a profile for `read_trace`.
[[nodiscard]] std::vector<std::string> trace_options(const TraceRequest& request);

// Throws InputError if the profile is malformed.
[[nodiscard]] Trace read_trace(const std::string& profile, const TraceRequest& request);

}  // namespace pawl::overhead
