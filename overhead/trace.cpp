#include "overhead/trace.h"

#include "core/text.h"
#include "overhead/profile.h"

namespace pawl {

std::vector<std::string> trace_options() {
  return {"--demangle=no", "--separate-recs=1", "--collect-systime=yes", "--compress-strings=no"};
}

Trace read_trace(const std::string& profile) {
  // Valgrind turns a reading of the clock into a system call, and memory comes by one.
  static const std::vector<std::string> kHarmless{
      "*clock_gettime*", "*gettimeofday*", "*getrusage*", "*brk",     "*mmap*",
      "*munmap",         "*mremap",        "*madvise",    "*mprotect"};
  Trace trace;
  for (const auto& [function, lines] : read_self_costs(profile, "Ir")) {
    const auto& [name, file, object] = function;
    for (const auto& [line, cost] : lines) trace.instructions[{object, name}] += cost;
    // OpenMP has one thread under Valgrind, and many on the machine.
    trace.is_opaque = trace.is_opaque || name.starts_with("GOMP_") || name.starts_with("__kmp");
  }
  for (const auto& [function, lines] : read_self_costs(profile, "sysCount"))
    trace.is_opaque = trace.is_opaque || !any_glob_matches(kHarmless, std::get<0>(function));
  return trace;
}

}  // namespace pawl
