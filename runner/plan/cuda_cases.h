// The cases on a GPU: which worker has them, whether they can run here, and on which GPU.
#pragma once

#include <optional>
#include <string>

#include "runner/plan/plan.h"

namespace pawl::runner {

// Lets the built-in worker's benchmarks take device=cuda. It lists the cases for the CUDA worker beside it,
// so that a plan is the same on machines with and without that one.
void offer_cuda(Catalog& catalog);

// Nothing if this pawl has no built-in benchmarks. Throws EnvironmentError.
[[nodiscard]] std::optional<CudaReport> ask_builtin_cuda_worker();

// Hands each case on a GPU to the CUDA worker, or says why the case is skipped. After `--device cuda` a
// missing GPU ends the run, unless `on_unknown_name` says that this is an older revision.
void route_cuda_cases(Plan& plan, OnUnknownName on_unknown_name);

// Null unless the case is on a GPU that its worker has reported.
[[nodiscard]] const GpuIdentity* gpu_of(const PlannedCase& planned);

// Adds the plan's GPUs to the run's hardware, and their driver to its toolchain.
void note_gpus(const Plan& plan, Run& run);

// The same for the cases that commands printed with `device=cuda`, whose GPUs no worker has reported.
void note_printed_gpus(Run& run);

// Each throws EnvironmentError if the plan must have a GPU: before the run, and after one of its cases.
void require_gpu(const Plan& plan);
void require_gpu(const Plan& plan, const CaseResult& result);

}  // namespace pawl::runner
