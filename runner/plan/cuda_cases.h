// The cases on a GPU: which worker has them, whether they can run here, and on which GPU.
#pragma once

#include <optional>

#include "runner/plan/plan.h"

namespace pawl::runner {

// Lets the built-in worker's benchmarks take device=cuda. That worker lists the CUDA worker's cases too, so
// that a plan is the same on machines with and without a CUDA worker.
void offer_cuda(Catalog& catalog);

// Returns nothing if this pawl has no built-in benchmarks. Throws EnvironmentError.
[[nodiscard]] std::optional<CudaReport> ask_builtin_cuda_worker();

// Hands each case on a GPU to the CUDA worker, or says why the case is skipped. After `--device cuda` a
// missing GPU ends the run, unless `on_unknown_name` says that this is an older revision.
void route_cuda_cases(Plan& plan, OnUnknownName on_unknown_name);

// Returns null unless the case is on a GPU that its worker has reported.
[[nodiscard]] const GpuIdentity* gpu_of(const PlannedCase& planned);

// Adds the plan's GPUs to the run's hardware, and their driver to its toolchain.
void note_gpus(const Plan& plan, Run& run);

// Adds the GPUs of the cases that commands printed with `device=cuda`, as no worker has reported those.
void note_printed_gpus(Run& run);

// Both throw EnvironmentError if the plan must have a GPU and lacks one. The first is called before the run,
// and the second after each case.
void require_gpu(const Plan& plan);
void require_gpu(const Plan& plan, const CaseResult& result);

}  // namespace pawl::runner
