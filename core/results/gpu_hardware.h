// A case on a GPU is keyed by that GPU, and the other cases of its run by the processor.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/hardware_aliases.h"
#include "core/results/gpu_key.h"
#include "core/results/run.h"

namespace pawl {

// The part of the toolchain that only cases on a GPU have.
inline constexpr const char* kDriverPart = "driver";

// Returns 0 for "cuda", N for "cuda:N", and nothing for any other device.
[[nodiscard]] std::optional<std::size_t> cuda_index(std::string_view device);
// Returns the index that the case's parameter `device` gives.
[[nodiscard]] std::optional<std::size_t> cuda_index(const CaseId& id);

// Notes among the host's details that its cases on that device ran on this GPU.
void add_gpu(Hardware& host, std::size_t index, const GpuIdentity& gpu);
[[nodiscard]] bool has_gpu_key(const Hardware& host, std::size_t index);

// Puts every case under the host's own name again.
void forget_gpu_keys(Hardware& host);

// Splits each run into one for the processor and one for each kind of GPU, and applies the aliases. The
// processor's run is left out if all cases are on GPUs. A shard keeps it, or the shard would count as
// missing.
[[nodiscard]] std::vector<Run> split_by_hardware(std::vector<Run> runs, const HardwareAliases& aliases = {});

// Returns the id of the run that `run` was split from, or else the id of `run`.
[[nodiscard]] const std::string& whole_run_id(const Run& run);

}  // namespace pawl
