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
  Trace trace{.is_of_one_call = request.iterations == 1};
  for (const auto& [function, lines] : read_self_costs(profile, "Ir")) {
    const auto& [name, file, object] = function;
    for (const auto& [line, cost] : lines) trace.instructions[{object, name}] += cost;
    // OpenMP has one thread under Valgrind, and many on the machine.
    trace.is_opaque = trace.is_opaque || name.starts_with("GOMP_") || name.starts_with("__kmp");
  }
  for (const auto& [function, lines] : read_self_costs(profile, "sysCount"))
    trace.is_opaque = trace.is_opaque || !any_glob_matches(kHarmless, std::get<0>(function));
  if (!request.simulates_stalls) return trace;
  // The instruction cache is left out, as code placement alone changes its misses.
  for (const auto& [event, cycles] :
       {std::pair{"D1mr", 10.0}, {"D1mw", 10.0}, {"DLmr", 100.0}, {"DLmw", 100.0}, {"Bcm", 10.0}}) {
    for (const auto& [function, lines] : read_self_costs(profile, event)) {
      for (const auto& [line, cost] : lines) trace.stalls += cycles * static_cast<double>(cost);
    }
  }
  return trace;
}

}  // namespace pawl::overhead
