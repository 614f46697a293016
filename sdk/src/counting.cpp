#include "sdk/src/counting.h"

#include <stdexcept>

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#endif

namespace pawl::sdk::detail {

#ifdef CALLGRIND_TOGGLE_COLLECT

void count_iterations(const Body& body, std::uint64_t iterations) {
  // The first calls bind symbols, fill caches and grow the heap. The number is fixed, so that the
  // heap is in the same state on every run.
  constexpr int kWarmUpCalls = 3;
  for (int call = 0; call < kWarmUpCalls; ++call) body.once([] {});
  CALLGRIND_START_INSTRUMENTATION;
  // Every thread collects from the start. The calling thread collects only inside an iteration.
  CALLGRIND_TOGGLE_COLLECT;
  CALLGRIND_ZERO_STATS;
  for (; iterations > 0; --iterations) body.once([] { CALLGRIND_TOGGLE_COLLECT; });
  CALLGRIND_DUMP_STATS_AT("iteration");
  CALLGRIND_STOP_INSTRUMENTATION;
}

#else

void count_iterations(const Body& /*body*/, std::uint64_t /*iterations*/) {
  throw std::runtime_error(
      "pawl's SDK was built without Valgrind's headers; install valgrind and rebuild it");
}

#endif

}  // namespace pawl::sdk::detail
