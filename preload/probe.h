// What the probe, a preloaded library that records call stacks, shares with pawl and with the SDK.
#pragma once

#include <cstdint>

namespace pawl::probe {

// Each process appends records to a file of its own in this folder, and keeps a copy of its memory map beside
// that file.
inline constexpr const char* kFolderVariable = "PAWL_PROBE_FOLDER";
inline constexpr const char* kMapsSuffix = ".maps";
// One of these two holds the work for a program that does not call pawl_probe() itself. With the first, the
// region is the whole process. With the second, each reading of a processor-time clock opens or closes it.
inline constexpr const char* kWholeVariable = "PAWL_PROBE_WHOLE";
inline constexpr const char* kClockedVariable = "PAWL_PROBE_CLOCKED";

// The work that a region does is a sum of these flags. Zero closes the region.
inline constexpr int kSampleTime = 1;
inline constexpr int kCountHeap = 2;
inline constexpr int kTraceHeap = 4;

enum class Kind : std::uint32_t {
  time,
  thread,       // Another thread was busy during the last `time` record, whose thread was waiting.
  allocation,   // The record stands for `count` allocations, of `bytes` in all.
  heap_totals,  // A region made `count` allocations, which held at most `bytes` at once.
};

// `depth` addresses follow each record, the innermost first.
struct Record {
  Kind kind = Kind::time;
  std::uint32_t depth = 0;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

// This bit marks the address of a Python code object. The bits between it and the address hold the line.
inline constexpr int kAddressBits = 48;
inline constexpr int kLastLine = (1 << 15) - 1;
inline constexpr std::uint64_t kPythonCode = std::uint64_t{1} << 63;

}  // namespace pawl::probe
