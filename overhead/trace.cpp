#include "overhead/trace.h"

#include "core/text/text.h"
#include "overhead/profile.h"

namespace pawl::overhead {

double Trace::all_instructions() const {
  double sum = 0;
  for (const auto& [function, count] : instructions) sum += static_cast<double>(count);
  return sum;
}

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
  static const std::map<std::string, double Trace::*> kSimulated{{"D1mr", &Trace::near_misses},
                                                                 {"D1mw", &Trace::near_misses},
                                                                 {"DLmr", &Trace::far_misses},
                                                                 {"DLmw", &Trace::far_misses},
                                                                 {"Bcm", &Trace::mispredictions}};
  std::vector<std::string> events{"Ir", "sysCount"};
  if (request.simulates_stalls) {
    for (const auto& [event, sum] : kSimulated) events.push_back(event);
  }
  const std::vector<SelfCosts> costs = read_self_costs(profile, events);

  Trace trace{.calls = request.iterations};
  for (const auto& [function, lines] : costs[0]) {
    const auto& [name, file, object] = function;
    for (const auto& [line, cost] : lines) trace.instructions[{object, name}] += cost;
    // OpenMP has one thread under Valgrind, and many on the machine.
    trace.is_opaque = trace.is_opaque || name.starts_with("GOMP_") || name.starts_with("__kmp");
  }
  for (const auto& [function, lines] : costs[1])
    trace.is_opaque = trace.is_opaque || !any_glob_matches(kHarmless, std::get<0>(function));
  for (std::size_t event = 2; event < events.size(); ++event) {
    double& sum = trace.*kSimulated.at(events[event]);
    for (const auto& [function, lines] : costs[event]) {
      for (const auto& [line, cost] : lines) sum += static_cast<double>(cost);
    }
  }
  return trace;
}

}  // namespace pawl::overhead
