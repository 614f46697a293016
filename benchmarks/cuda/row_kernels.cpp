// One benchmark for each kernel of kernels/cuda/row_plan.h, under the kernel's name.
#include <pawl/cuda.h>

#include "benchmarks/kernels/kernel_cases.h"
#include "kernels/cuda/row_plan.h"
#include "kernels/cuda/row_workload.h"
#include "kernels/reference/check.h"
#include "kernels/reference/error.h"

namespace pawl::benchmarks {
namespace {

using namespace kernels::cuda;

void run_kernel(const RowKernel& kernel, State& state) {
  const kernels::Problem problem = kernel_problem(state);
  CudaDevice gpu(state);
  const double bytes = operand_bytes(kernel, problem);
  gpu.require_memory(bytes);  // First, as the layout of an absurd shape is no use.
  const RowLayout layout = RowPlan::layout_for(kernel, problem);
  gpu.require_memory(bytes + static_cast<double>(layout.workspace_bytes));
  const std::size_t repeats = repeats_for(problem);
  const kernels::Problem part{problem.dtype, problem.rows / repeats, problem.columns};
  state.require_memory(2 * operand_bytes(kernel, part) + kernel_error_bytes(part));

  const Stream stream;
  kernels::Workload host(kernel, part);
  const RowWorkload device(host, problem.dtype, stream, 0, repeats);
  const RowPlan plan(kernel, problem, layout);
  reset_device_peak();

  state.bytes(bytes);
  state.peak_memory(peak_device_bytes);
  state.check([&] { return device.error(kernel, part); }, kernels::error_bound(problem.dtype));
  gpu.measure(stream, [&] { plan.run(device.operands(), stream); });
}

bool add_kernel_benchmarks() {
  for (const RowKernel& kernel : row_kernels()) {
    add_kernel(kernel.name, {"device", {"cuda"}}, {}, [&kernel](State& state) { run_kernel(kernel, state); })
        .option("backend", "simd")  // So that one suite serves both devices.
        .choices("backend", {"simd"});
  }
  return true;
}

[[maybe_unused]] const bool kAdded = add_kernel_benchmarks();

}  // namespace
}  // namespace pawl::benchmarks
