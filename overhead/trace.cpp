#include "overhead/trace.h"

#include "core/text/text.h"
#include "overhead/profile.h"

namespace pawl::overhead {

std::vector<std::string> trace_options(const TraceRequest& request) {
  const std::string simulates = request.simulates_stalls ? "yes" : "no";
  return {"--demangle=no",         "--separate-recs=1",        "--collect-systime=yes",
          "--compress-strings=no", "--cache-sim=" + simulates, "--branch-sim=" + simulates};
}

Trace read_trace(const std::string& profile, const TraceRequest& request) {
  // These system calls do not wait: Valgrind turns a reading of the clock into one, and the others get
  // memory.
  static const std::vector<std::string> kHarmless{
      "*clock_gettime*", "*gettimeofday*", "*getrusage*", "*brk",     "*mmap*",
      "*munmap",         "*mremap",        "*madvise",    "*mprotect"};
  // The cycles that each event stalls for. The instruction cache is left out, as code placement alone changes
  // its misses.
  static const std::map<std::string, double> kStallCycles{
      {"D1mr", 10}, {"D1mw", 10}, {"DLmr", 100}, {"DLmw", 100}, {"Bcm", 10}};
  std::vector<std::string> events{"Ir", "sysCount"};
  if (request.simulates_stalls) {
    for (const auto& [event, cycles] : kStallCycles) events.push_back(event);
  }
  const std::vector<SelfCosts> costs = read_self_costs(profile, events);

  Trace trace{.is_of_one_call = request.iterations == 1};
  for (const auto& [function, lines] : costs[0]) {
    const auto& [name, file, object] = function;
    for (const auto& [line, cost] : lines) trace.instructions[{object, name}] += cost;
    // OpenMP has one thread under Valgrind, and many on the machine.
    trace.is_opaque = trace.is_opaque || name.starts_with("GOMP_") || name.starts_with("__kmp");
  }
  for (const auto& [function, lines] : costs[1])
    trace.is_opaque = trace.is_opaque || !any_glob_matches(kHarmless, std::get<0>(function));
  for (std::size_t event = 2; event < events.size(); ++event) {
    const double cycles = kStallCycles.at(events[event]);
    for (const auto& [function, lines] : costs[event]) {
      for (const auto& [line, cost] : lines) trace.stalls += cycles * static_cast<double>(cost);
    }
  }
  return trace;
}

}  // namespace pawl::overhead
