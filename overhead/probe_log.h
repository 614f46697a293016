// Reads what the probe has recorded.
#pragma once

#include <optional>

#include "core/io/files.h"
#include "core/results/stacks.h"

namespace pawl::overhead {

// What one call allocates.
struct Heap {
  double allocations = 0;
  double peak_bytes = 0;  // The most that these allocations hold at once.
  Stacks by_count;
  Stacks by_bytes;
};

struct Probed {
  Stacks time;  // The costs are numbers of samples.
  std::optional<Heap> heap;
};

// The Python functions of a worker's stacks, by the addresses of their code objects.
using PythonFrames = std::map<std::uint64_t, Frame>;

// Reads the records in `folder`, and removes them. Files below `root` are named from there. With
// `python_frames`, the interpreter's own functions are left out.
[[nodiscard]] Probed take_probe_log(const fs::path& folder, const fs::path& root,
                                    const std::optional<PythonFrames>& python_frames = std::nullopt);

}  // namespace pawl::overhead
