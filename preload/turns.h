// Defines the page that runner/pair/turns.cpp shares with all the processes of a side that runs in turns.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace pawl::turns {

// This variable names the file that holds the page.
inline constexpr const char* kPageFile = "PAWL_TURNS";

struct Page {
  // Only pawl writes this, and only while the side is stopped.
  std::atomic<std::int64_t> stopped_nanoseconds;
  std::atomic<std::int64_t> slept_nanoseconds;  // Only the sleeps of main threads count.
  std::atomic<bool> has_read_clock;
  std::atomic<std::uint32_t> process_count;
  std::array<std::atomic<std::int32_t>, 512> processes;  // Each process puts its id in this ring.
};

}  // namespace pawl::turns
