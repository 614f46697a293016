// The checks of Valgrind and the GPU.
#include <fmt/core.h>
#include <algorithm>

#include "core/text/text.h"
#include "flows/doctor/checks.h"
#include "overhead/callgrind.h"
#include "overhead/whole_command.h"
#include "runner/machine/gpus.h"
#include "runner/measure/worker.h"
#include "runner/plan/cuda_cases.h"

namespace pawl::flows::doctor {
namespace {

// Every built-in suite that runs by default has counted cases.
bool counts_instructions(const Config& config) {
  return config.benchmarks.empty() ||
         std::any_of(config.benchmarks.begin(), config.benchmarks.end(), [](const BenchmarkEntry& entry) {
           return entry.settings.measure == Measure::instructions ||
                  (entry.worker.empty() && contains({"quick", "pr", "nightly"}, entry.name));
         });
}

}  // namespace

CheckResult check_valgrind(const Project& project) {
  const CheckStatus broken =
      counts_instructions(project.config) ? CheckStatus::problem : CheckStatus::warning;
  if (!find_program("valgrind")) {
    return {broken, "Valgrind is not on the PATH, so instructions cannot be counted",
            "install it (apt-get install valgrind)"};
  }
  const std::string version = overhead::valgrind_version();
  const overhead::CommandCount count = overhead::count_command(shell_command("/bin/true", {}), Seconds(60));
  if (count.output.exit.ok() && !count.profiles.empty())
    return {CheckStatus::ok, fmt::format("Valgrind {} counts instructions", version)};
  return {
      broken,
      runner::with_last_output(fmt::format("Valgrind {} cannot count /bin/true", version), count.output.err),
      "install the distribution's own, with the C library's symbols (apt-get install valgrind libc6-dbg)"};
}

CheckResult check_gpu() {
  constexpr double kBusyPercent = 10;
  std::vector<runner::Gpu> gpus;
  try {
    gpus = runner::find_gpus();
  } catch (const EnvironmentError& error) {
    return {CheckStatus::warning, error.what(),
            "reinstall NVIDIA's driver, or restart the machine after its upgrade"};
  }
  if (gpus.empty() && fs::exists("/proc/driver/nvidia/version")) {
    return {CheckStatus::warning, "NVIDIA's driver is loaded, but nvidia-smi is missing or shows no GPU",
            "install the driver's utilities; give a container `--gpus all`"};
  }
  if (gpus.empty()) return {CheckStatus::absent, "no NVIDIA GPU; only cases on the device cuda need one"};
  CheckResult result;
  std::vector<std::string> parts;
  for (const runner::Gpu& gpu : gpus) {
    std::string& part = parts.emplace_back(gpu.model);
    if (gpu.memory_mib) part += fmt::format(" ({:.0f} GiB)", *gpu.memory_mib / 1024);
    if (gpu.busy_percent.value_or(0) < kBusyPercent) continue;
    part += fmt::format(", {:.0f}% busy", gpu.busy_percent.value_or(0));
    result = {.status = CheckStatus::warning, .fix = "stop the other programs that nvidia-smi lists"};
  }
  result.detail = fmt::format("{}; driver {}", join(parts, "; "), gpus.front().driver);
  const std::optional<runner::CudaReport> cuda = runner::ask_builtin_cuda_worker();
  if (!cuda) return result;
  if (!cuda->problem.empty()) {
    return {CheckStatus::warning, result.detail, "the built-in CUDA cases are skipped, as " + cuda->problem};
  }
  for (const GpuIdentity& gpu : cuda->devices) result.detail += "; key " + gpu.key();
  return result;
}

}  // namespace pawl::flows::doctor
