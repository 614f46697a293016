// The checks of Valgrind, the GPU and the noise.
#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "flows/doctor/checks.h"
#include "overhead/callgrind.h"
#include "overhead/whole_command.h"
#include "regress/judge/steps/paired.h"
#include "runner/machine/gpus.h"
#include "runner/machine/hardware.h"
#include "runner/measure/worker.h"
#include "runner/pair/pair.h"
#include "runner/plan/cuda_cases.h"

namespace pawl::flows::doctor {
namespace {

// Every built-in suite that runs by default has counted cases.
bool counts_instructions(const Config& config) {
  return config.benchmarks.empty() || std::ranges::any_of(config.benchmarks, [](const BenchmarkEntry& entry) {
           return entry.settings.measure == Measure::instructions ||
                  (entry.worker.empty() && contains({"quick", "pr", "nightly"}, entry.name));
         });
}

// A confidence interval needs this many rounds.
constexpr std::size_t kLeastRounds = 10;

// Sorting works the processor, the caches and the allocator, and every system has the program.
std::vector<judge::Round> pair_sorting_with_itself(Seconds time) {
  constexpr int kLines = 30000;
  const TemporaryFolder folder;
  std::mt19937_64 random(std::random_device{}());
  std::string lines;
  for (int line = 0; line < kLines; ++line) lines += fmt::format("{:016x}\n", random());
  write_file(folder.path() / "lines", lines);
  const runner::PlannedCommand sorting{
      "sort", shell_command("LC_ALL=C PATH=/usr/bin:/bin:$PATH sort lines >/dev/null", folder.path()),
      Seconds(60), runner::CommandKind::timed};
  const runner::TakeRound take_round = runner::pair_commands({sorting}, {sorting}, std::nullopt);
  std::vector<judge::Round> rounds;
  for (const Stopwatch watch; rounds.size() < kLeastRounds || watch.elapsed() < time;) {
    const runner::RoundResult round = take_round(random, {});
    if (round.samples.empty()) throw EnvironmentError("`sort` does not run; install coreutils");
    const runner::PairedSamples& samples = round.samples.begin()->second;
    rounds.push_back(judge::summarise_round(samples.base, samples.head));
  }
  return rounds;
}

std::string ways_to_less_noise() {
  std::vector<std::string> ways;
  double load = 0;
  if (getloadavg(&load, 1) == 1 && load > 0.5 * runner::usable_cores()) {
    ways.push_back(fmt::format("stop other work (the load is {:.1f} on {})", load,
                               count_of(static_cast<std::size_t>(runner::usable_cores()), "core")));
  }
  std::string governor;
  if (std::ifstream("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor") >> governor &&
      governor != "performance") {
    ways.push_back(fmt::format("change the CPU's governor from {} to performance", governor));
  }
  if (runner::has_core_quota()) ways.emplace_back("give the container whole cores instead of a quota");
  ways.emplace_back("raise 'case_budget'");
  return join(ways, "; ") + "; or use 'measure: instructions', which has no noise";
}

}  // namespace

CheckResult check_valgrind(const Project& project) {
  const CheckStatus broken =
      counts_instructions(project.config) ? CheckStatus::problem : CheckStatus::warning;
  if (!find_program("valgrind")) {
    return {broken, "Valgrind is not on the PATH, so instructions cannot be counted",
            how_to_install("valgrind")};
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

// Pairs a command with itself, by the method of `pawl ab --commands`.
CheckResult check_noise(const Config& config, Seconds time) {
  const Stopwatch watch;
  const std::vector<judge::Round> rounds = pair_sorting_with_itself(time);
  const Seconds spent = watch.elapsed();
  std::vector<double> times;
  times.reserve(rounds.size());
  for (const judge::Round& round : rounds) times.push_back(round.base);
  const double spread = robust_deviation(times) / median(times);
  const judge::PairedEstimate estimate = judge::estimate_change(rounds, 1);
  if (!estimate.interval)
    return {CheckStatus::warning, "the timings are too wild to judge", ways_to_less_noise()};
  const double detects = (1 + estimate.interval->high) / (1 + estimate.change) - 1;
  // An interval narrows with the square root of the number of rounds.
  const double within_budget = detects * std::sqrt(spent / config.case_budget);
  const double tolerance = policy_for(config.rules, {}, "time", {}).paired_tolerance;
  CheckResult result{
      .detail = fmt::format("timings vary by {:.1f}%; pairing detects a change of {:.1f}% in {}, "
                            "and about {:.1f}% in a case's budget of {}",
                            100 * spread, 100 * detects, format_duration(spent), 100 * within_budget,
                            format_duration(config.case_budget)),
      .figures = {{"spread", spread},
                  {"rounds", static_cast<double>(rounds.size())},
                  {"detects", detects},
                  {"detects_in_case_budget", within_budget}}};
  if (within_budget <= tolerance) return result;
  result.status = CheckStatus::warning;
  result.detail += ", which is above the tolerance of " + format_percent(tolerance);
  result.fix = ways_to_less_noise();
  return result;
}

}  // namespace pawl::flows::doctor
