// What the back ends share in preparing a kernel's operands.
#pragma once

#include "kernels/kernel.h"

namespace pawl::kernels {

// Throws std::invalid_argument if one that the kernel uses is null.
void require_operands(const Kernel& kernel, const Problem& problem, const Operands& operands);

// Makes a Workload's probabilities. Defined in row_launcher.cpp, and again for the CUDA worker.
void softmax_of_small_logits(const Problem& problem, const std::byte* logits, std::byte* out);

}  // namespace pawl::kernels
