// Finds NVIDIA's GPUs through nvidia-smi.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/plan/catalog.h"

namespace pawl::runner {

struct Gpu {
  std::string model;
  std::string driver;
  std::optional<double> memory_mib;
  std::optional<double> busy_percent;  // A GPU in MIG mode does not report its load.
};

// Returns none if nvidia-smi is missing or finds no device. Throws EnvironmentError if the driver fails.
[[nodiscard]] std::vector<Gpu> find_gpus();

// A driver that fails counts as no GPU.
[[nodiscard]] bool has_gpu();

// Returns the GPUs that a command can use, in the order of CUDA_VISIBLE_DEVICES, and none if the driver
// fails.
[[nodiscard]] CudaReport visible_gpus();

// Reads lines of "driver, memory, utilisation, model".
[[nodiscard]] std::vector<Gpu> read_gpus(const std::string& listing);

}  // namespace pawl::runner
