// What code one case ran.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/results/run.h"

namespace pawl::overhead {

struct Trace {
  // Native code has its instructions, by the file and the symbol that hold them.
  std::map<std::pair<std::string, std::string>, std::uint64_t> instructions;
  bool is_of_one_call = false;
  double stalls = 0;       // The simulated misses and wrong guesses take about so many cycles.
  std::string digest;      // A worker that traces itself, as Python's does, gives only this.
  bool is_opaque = false;  // The case waits, or hands work to threads, so its code does not decide its time.
};

using Traces = std::map<CaseId, Trace>;

struct TraceRequest {
  int iterations = 1;
  bool simulates_stalls = false;  // It is slower, and shows data that sends the same code to other places.
};

// Callgrind's profile must be made with these.
[[nodiscard]] std::vector<std::string> trace_options(const TraceRequest& request);

// Throws InputError.
[[nodiscard]] Trace read_trace(const std::string& profile, const TraceRequest& request);

}  // namespace pawl::overhead
