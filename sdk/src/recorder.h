// Records the spans and allocations of profiled iterations.
#pragma once

#include <pawl/benchmark.h>
#include <optional>

namespace pawl::sdk::detail {

// Times are nanoseconds on the steady clock.
struct RecordedSpan {
  std::string name;
  std::string details;
  int thread = 0;  // Thread 0 runs the iterations.
  std::int64_t start = 0;
  std::optional<std::int64_t> end;
};

struct RecordedLevel {
  std::int64_t time = 0;
  std::uint64_t bytes = 0;
};

struct Recording {
  std::vector<std::int64_t> marks;  // Each iteration's start, and then its end.
  std::vector<RecordedSpan> spans;
  std::vector<RecordedLevel> levels;
};

// Runs at most so many iterations, and fewer if they report very much. Throws if one alone reports more
// than a reply can hold.
[[nodiscard]] Recording record(const Body& body, std::uint64_t iterations, bool with_memory);

}  // namespace pawl::sdk::detail
