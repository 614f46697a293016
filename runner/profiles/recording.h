// Holds what a worker saw in its profiled iterations. Times are nanoseconds from the first event.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/results/operator_times.h"
#include "core/text/json.h"

namespace pawl::runner {

struct Period {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

struct ProfileSpan : Period {
  std::string name;
  std::string details;
  std::int64_t thread = 0;  // Thread 0 runs the iterations.
};

// A part of a span that none of the spans inside it covers.
struct OwnTime : Period {
  std::size_t span = 0;
};

struct MemoryLevel {
  std::int64_t time = 0;
  std::int64_t bytes = 0;
};

struct ProfileRecording {
  std::vector<Period> iterations;      // There is at least one, and they are in order.
  std::vector<ProfileSpan> spans;      // Sorted by thread and start. The spans of one thread nest.
  std::vector<OwnTime> own_times;      // Sorted by thread and start.
  std::vector<MemoryLevel> allocated;  // Sorted by time.
  std::string trace;                   // The worker's own Chrome trace, if it has one.

  // Reads the worker's reply to `profile`. Throws InputError.
  [[nodiscard]] static ProfileRecording read(const JsonValue& reply);

  // Returns the name of the innermost span on thread 0 at that time, or empty text.
  [[nodiscard]] std::string operator_at(std::int64_t time) const;
  // Returns the first of the highest levels. `allocated` must not be empty.
  [[nodiscard]] const MemoryLevel& peak() const;
  // Returns each operator's own time in an iteration, on all threads, and the time outside operators. With no
  // spans, it returns nothing.
  [[nodiscard]] OperatorTimes operator_times() const;
};

}  // namespace pawl::runner
