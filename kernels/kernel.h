// The table of row-wise kernels. To run one, see kernels/row_launcher.h.
#pragma once

#include <span>
#include <string_view>

#include "kernels/problem.h"
#include "kernels/reference/formulas.h"

namespace pawl::kernels {

struct Task;

struct Kernel {
  std::string_view name;
  Signature signature;
  bool simd_uses_scratch = false;
  void (*simd)(const Task&) = nullptr;
  void (*naive)(const Task&) = nullptr;
  reference::Formula reference = nullptr;
};

std::span<const Kernel* const> all_kernels();
// Throws std::invalid_argument, with the names that exist.
const Kernel& find_kernel(std::string_view name);

// The size of all operands, which is also the least that one call must read and write.
// A double, so that an absurd shape gives a large number and does not wrap around.
double operand_bytes(const Kernel& kernel, const Problem& problem);

}  // namespace pawl::kernels
