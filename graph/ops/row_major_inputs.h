// Lets a kernel that reads only row-major inputs take any layout.
#pragma once

#include "graph/op.h"

namespace pawl::graph {

// Returns `kernel` if every input is row-major, and otherwise wraps it in a kernel that first copies the
// other inputs to its workspace.
std::unique_ptr<Kernel> with_row_major_inputs(const KernelRequest& request, std::unique_ptr<Kernel> kernel);

}  // namespace pawl::graph
