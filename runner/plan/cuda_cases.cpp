#include "runner/plan/cuda_cases.h"

#include <fmt/core.h>
#include <map>
#include <set>

#include "core/text/text.h"
#include "runner/machine/gpus.h"
#include "runner/plan/entries.h"

namespace pawl::runner {
namespace {

constexpr const char* kWorkerSuffix = "-cuda";
// The words by which a worker says that it skipped for want of a GPU.
constexpr const char* kNoDevice = "no CUDA device";

// Where the worker cannot be had, the catalog has no benchmarks and its `cuda.problem` says why.
Catalog ask_cuda_worker(const Command& worker) {
  const fs::path program = worker.arguments.front();
  std::string problem =
      fmt::format("the CUDA worker {} is not built; install CUDA Toolkit 12 or 13, and build pawl with it",
                  shown_path(program));
  try {
    if (fs::exists(program)) return ask_for_catalog(worker);
  } catch (const EnvironmentError& error) {
    const std::string said = split(error.what(), '\n').front();
    const std::size_t cause = said.find("error while loading shared libraries");
    if (cause == npos) throw;
    problem =
        fmt::format("the CUDA worker does not start ({}); install the CUDA libraries", said.substr(cause));
  }
  return {.command = worker, .cuda = {.problem = problem}};
}

// Returns "" if the worker has the case's device, or says nothing of devices.
std::string device_problem(const CudaReport& report, std::size_t index) {
  if (!report.problem.empty() || report.devices.empty() || index < report.devices.size())
    return report.problem;
  return fmt::format("there is {} {}, as this machine shows {}", kNoDevice, index,
                     count_of(report.devices.size(), "GPU"));
}

std::optional<std::string> what_it_lacks(const Benchmark* benchmark, const CaseId& id) {
  if (benchmark == nullptr) return fmt::format("the CUDA worker has no benchmark '{}'", id.name);
  const std::vector<std::string> known = benchmark->parameters();
  for (const auto& [name, value] : id.params) {
    if (!contains(known, name) || !benchmark->accepts(name, value))
      return fmt::format("{} on CUDA has no {} '{}'", id.name, name, value);
  }
  return std::nullopt;
}

void hand_over(PlannedCase& planned, const std::shared_ptr<const Catalog>& worker, std::size_t index) {
  const Benchmark* benchmark = worker->find(planned.benchmark->name);
  if (const std::string problem = device_problem(worker->cuda, index);
      !problem.empty() && !planned.skip_reason)
    planned.skip_reason = problem;
  if (!planned.skip_reason) planned.skip_reason = what_it_lacks(benchmark, planned.id_for_worker());
  if (benchmark == nullptr) return;
  planned.catalog = worker;
  planned.benchmark = benchmark;
  planned.empty_result.id.version = benchmark->version;
}

// The naive backend is plain loops, a yardstick for the processor's kernels, so it has no GPU form.
bool is_naive_on_gpu(const PlannedCase& planned) {
  const auto backend = planned.empty_result.id.params.find("backend");
  return planned.catalog->cuda_worker && cuda_index(planned.empty_result.id) &&
         backend != planned.empty_result.id.params.end() && backend->second == "naive";
}

[[noreturn]] void fail_for_gpu(const std::string& problem) {
  throw EnvironmentError(
      fmt::format("--device cuda needs a GPU, but {}\n`pawl doctor` checks the driver; "
                  "without --device, cases on a GPU are skipped",
                  problem));
}

}  // namespace

void offer_cuda(Catalog& catalog) {
  if (fs::path(catalog.command.arguments.front()).filename() != builtin_worker().filename()) return;
  catalog.cuda_worker = catalog.command;
  catalog.cuda_worker->arguments.front() += kWorkerSuffix;
  for (Benchmark& benchmark : catalog.benchmarks) {
    if (const auto devices = benchmark.choices.find("device"); devices != benchmark.choices.end())
      add_once(devices->second, "cuda");
  }
}

std::optional<CudaReport> ask_builtin_cuda_worker() {
  if (!fs::exists(builtin_worker())) return std::nullopt;
  return ask_cuda_worker({.arguments = {builtin_worker().string() + kWorkerSuffix}}).cuda;
}

void route_cuda_cases(Plan& plan, OnUnknownName on_unknown_name) {
  const TextMap& forced = plan.selection.params;
  const std::optional<std::size_t> asked =
      forced.contains("device") ? cuda_index(forced.at("device")) : std::nullopt;
  plan.must_have_gpu = on_unknown_name == OnUnknownName::refuse && asked;
  std::erase_if(plan.cases, is_naive_on_gpu);

  // The CUDA worker loads cuBLASLt and wakes the driver, so it starts only when it is needed.
  std::map<std::vector<std::string>, std::shared_ptr<const Catalog>> workers;
  for (PlannedCase& planned : plan.cases) {
    const std::optional<std::size_t> index = cuda_index(planned.empty_result.id);
    if (!index && !asked) continue;
    std::shared_ptr<const Catalog> catalog = planned.catalog;
    if (const std::optional<Command> command = catalog->cuda_worker) {
      std::shared_ptr<const Catalog>& worker = workers[command->arguments];
      if (!worker) worker = std::make_shared<Catalog>(ask_cuda_worker(*command));
      if (index) hand_over(planned, worker, *index);
      catalog = worker;
    }
    if (asked && plan.gpu_problem.empty()) plan.gpu_problem = device_problem(catalog->cuda, *asked);
  }
}

const GpuIdentity* gpu_of(const PlannedCase& planned) {
  const std::optional<std::size_t> index = cuda_index(planned.empty_result.id);
  const std::vector<GpuIdentity>& devices = planned.catalog->cuda.devices;
  return index && *index < devices.size() ? &devices[*index] : nullptr;
}

void note_gpus(const Plan& plan, Run& run) {
  for (const PlannedCase& planned : plan.cases) {
    const GpuIdentity* gpu = gpu_of(planned);
    if (gpu == nullptr) continue;
    add_gpu(run.hardware, cuda_index(planned.empty_result.id).value_or(0), *gpu);
    if (!planned.catalog->cuda.driver.empty()) run.toolchain[kDriverPart] = planned.catalog->cuda.driver;
  }
}

void note_printed_gpus(Run& run) {
  std::set<std::size_t> unknown;
  for (const CaseResult& result : run.results) {
    const std::optional<std::size_t> index = cuda_index(result.id);
    if (index && result.status != Status::skipped && !has_gpu_key(run.hardware, *index))
      unknown.insert(*index);
  }
  if (unknown.empty()) return;
  const CudaReport report = visible_gpus();
  for (const std::size_t index : unknown) {
    if (index >= report.devices.size()) continue;
    add_gpu(run.hardware, index, report.devices[index]);
    run.toolchain.emplace(kDriverPart, report.driver);
  }
}

void require_gpu(const Plan& plan) {
  if (plan.must_have_gpu && !plan.gpu_problem.empty()) fail_for_gpu(plan.gpu_problem);
}

void require_gpu(const Plan& plan, const CaseResult& result) {
  if (plan.must_have_gpu && result.status == Status::skipped && result.reason.find(kNoDevice) != npos)
    fail_for_gpu(result.reason);
}

}  // namespace pawl::runner
