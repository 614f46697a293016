// NVIDIA's GPUs, as nvidia-smi reports them.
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
  std::optional<double> busy_percent;  // Absent under MIG.
};

// Empty without nvidia-smi, or if it finds no device. Throws EnvironmentError if the driver fails.
[[nodiscard]] std::vector<Gpu> find_gpus();

// False also if the driver fails.
[[nodiscard]] bool has_gpu();

// The GPUs that a command can use, in the order of CUDA_VISIBLE_DEVICES. It throws nothing.
[[nodiscard]] CudaReport visible_gpus();

// From lines of "driver, memory, utilisation, model".
[[nodiscard]] std::vector<Gpu> read_gpus(const std::string& listing);

}  // namespace pawl::runner
