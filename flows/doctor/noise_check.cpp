// The noise check pairs a command with itself, by the method of `pawl ab --commands`.
#include <fmt/core.h>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "flows/doctor/checks.h"
#include "regress/judge/steps/paired.h"
#include "runner/machine/hardware.h"
#include "runner/pair/pair.h"

namespace pawl::flows::doctor {
namespace {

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
