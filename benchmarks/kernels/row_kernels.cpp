// One benchmark for each kernel of kernels/kernel.h, under the kernel's name.
#include <pawl/benchmark.h>

#include "benchmarks/kernels/kernel_cases.h"
#include "benchmarks/support/parameters.h"
#include "kernels/cpu/targets.h"
#include "kernels/reference/check.h"
#include "kernels/reference/error.h"
#include "kernels/row_launcher.h"
#include "kernels/workload.h"

namespace pawl::benchmarks {
namespace {

void run_kernel(const kernels::Kernel& kernel, State& state) {
  const kernels::Problem problem = kernel_problem(state);
  const kernels::Backend backend = kernels::parse_backend(state.text("backend"));
  const std::string& isa = state.text("isa");
  kernels::use_simd_target(isa == "best" ? kernels::simd_targets().front() : isa);
  const double bytes = kernels::operand_bytes(kernel, problem);
  state.require_memory(bytes + kernels::RowLauncher::workspace_bytes(kernel, problem, backend) +
                       kernels::kernel_error_bytes(problem));

  kernels::Workload workload(kernel, problem);
  kernels::reset_peak();
  const kernels::Operands operands = workload.operands();
  kernels::RowLauncher launcher(kernel, problem, backend);
  if (autotunes(state)) {
    launcher.autotune(operands);
    workload.clear_outputs();  // Or the check could pass on what another variant wrote.
  }

  state.bytes(bytes);
  state.peak_memory(kernels::peak_allocated_bytes);
  state.check([&] { return kernels::kernel_error(kernel, problem, operands); },
              kernels::error_bound(problem.dtype));
  state.measure([&] { launcher.run(operands); });
}

bool add_kernel_benchmarks() {
  const Axis backends{"backend", {"simd", "naive"}};
  for (const kernels::Kernel* kernel : kernels::all_kernels()) {
    const auto run = [kernel](State& state) { run_kernel(*kernel, state); };
    add_kernel(kernel->name, cpu_device(), {backends}, run)
        .option("backend", "simd")
        .choices("backend", backends.values)
        .option("isa", "best")
        .baseline("backend", "naive");
  }
  return add_toolchain("simd", kernels::simd_target);
}

[[maybe_unused]] const bool kAdded = add_kernel_benchmarks();

}  // namespace
}  // namespace pawl::benchmarks
