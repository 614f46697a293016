// What the parts of the probe share. All of it may run in a signal handler, or inside malloc.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/probe.h"

#define PAWL_EXPORT extern "C" __attribute__((visibility("default")))

PAWL_EXPORT void pawl_probe(int work);

namespace pawl::probe {

inline std::atomic<int> current_work = 0;

[[nodiscard]] bool is_main_thread();
// Reads a clock without opening or closing a region.
[[nodiscard]] std::uint64_t nanoseconds_on(int clock);

// Returns false if the process is not being probed.
[[nodiscard]] bool open_log();
// Appends the record, with the calling thread's stack unless it holds totals.
void write_record(Record record);

// The Python functions that the main thread is in, each with a stack address from the time of its call.
struct PythonStack {
  static constexpr int kDeepest = 1024;
  const void* evaluator = nullptr;
  volatile int depth = 0;
  void* frames[kDeepest] = {};           // NOLINT(*-avoid-c-arrays)
  const void* code[kDeepest] = {};       // NOLINT(*-avoid-c-arrays)
  std::uintptr_t places[kDeepest] = {};  // NOLINT(*-avoid-c-arrays)
};
inline PythonStack python_stack;
// Returns the code and the line of the Python function at that depth, as a record holds them.
[[nodiscard]] std::uint64_t python_address(int depth);

void start_sampling();
void restart_sampling_in_fork();
void begin_heap_region();
void end_heap_region();

}  // namespace pawl::probe
