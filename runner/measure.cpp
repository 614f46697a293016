#include "runner/measure.h"

#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <algorithm>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/log.h"
#include "core/result_file.h"
#include "core/secrets.h"
#include "core/statistics.h"
#include "core/text.h"
#include "overhead/profile.h"
#include "overhead/whole_command.h"
#include "runner/formats/formats.h"
#include "runner/profiles/profiling.h"
#include "runner/sampling.h"
#include "runner/watch.h"
#include "runner/worker.h"

namespace pawl {
namespace {

void add_metrics(const JsonValue& reply, CaseResult& result) {
  const std::optional<JsonValue> metrics = reply.find("metrics");
  if (!metrics) return;
  for (const auto& [name, metric] : metrics->members()) result.metrics.emplace(name, read_metric(metric));
}

void check_accuracy(CaseResult& result, std::optional<double> bound, double multiplier) {
  const auto found = result.metrics.find("error");
  if (found == result.metrics.end()) return;
  Metric& error = found->second;
  // A command that has applied its own bound knows nothing of the multiplier.
  if (result.status == Status::inaccurate && multiplier != 1 && error.bound && error.value > *error.bound) {
    result.status = Status::ok;
    result.reason.clear();
  }
  if (result.status != Status::ok) return;
  if (bound) error.bound = bound;
  if (error.bound) *error.bound *= multiplier;
  if (!error.bound || error.value <= *error.bound) return;
  result.status = Status::inaccurate;
  result.reason = std::isnan(error.value)
                      ? "the error is not a finite number"
                      : fmt::format("the error {:.3g} is past its bound {:.3g}", error.value, *error.bound);
  // A model's error is the ratio of noise to signal, which its users think of in decibels.
  if (contains(result.tags, "model") && result.metrics.contains("sqnr") && std::isfinite(error.value)) {
    result.reason = fmt::format("an SQNR of {:.1f} dB is below the floor of {:.1f} dB",
                                20 * std::log10(1 / error.value), 20 * std::log10(1 / *error.bound));
  }
}

Metric time_metric(Worker& worker, Seconds max_time) {
  const auto run_batch = [&](std::uint64_t iterations) { return worker.run_batch(iterations); };
  std::vector<double> samples = take_samples(run_batch, max_time);
  // A thousandth of a nanosecond is below any clock; more digits only swell the files.
  for (double& sample : samples) sample = std::round(sample * 1e3) / 1e3;
  return {.unit = "ns", .value = median(samples), .better = Better::lower, .samples = samples};
}

// Safe in any file system and artifact. The hash keeps apart the cases that would then look alike.
std::string profile_name(const CaseId& id) {
  constexpr std::size_t kMostBytes = 120;
  std::string name = id.label().substr(0, kMostBytes);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  nlohmann::ordered_json identity;
  write_case_id(id, identity);
  return fmt::format("callgrind.out.{}.{}", name, sha256_hex(dump_json(identity)).substr(0, 12));
}

Metric instruction_metric(const std::string& profile, const fs::path& root) {
  Metric count = profile.empty() ? Metric{} : read_instructions(profile, "callgrind's profile", root);
  if (!is_valid("instructions", count)) throw CaseEnded(Status::failed, "callgrind counted nothing");
  return count;
}

struct Count {
  Metric metric;
  std::string profile;
};

// A cost that falls on one call in many is not in the count of one call, so as many more as are affordable
// are counted too. Their mean stands where it says something else.
Count count_instructions(Worker& worker, const CallgrindRun& callgrind, const fs::path& root) {
  constexpr double kMostInstructions = 3e8;
  constexpr double kSteadyShare = 0.001;
  const auto count = [&](int calls, int number) {
    const double counted = worker.count(calls);
    Count taken{.profile = callgrind.requested_profile(number)};
    taken.metric = instruction_metric(taken.profile, root);
    taken.metric.value = std::round(taken.metric.value / counted);
    for (FunctionCost& function : taken.metric.functions) function.cost = std::round(function.cost / counted);
    return taken;
  };
  Count one = count(1, 1);
  for (const int calls : {100, 20}) {
    if (calls * one.metric.value > kMostInstructions) continue;
    Count mean = count(calls, 2);
    return std::abs(mean.metric.value / one.metric.value - 1) > kSteadyShare ? mean : one;
  }
  return one;
}

void add_rates(const JsonValue& summary, CaseResult& result) {
  const auto time = result.metrics.find("time");
  if (time == result.metrics.end()) return;
  // Per nanosecond is giga per second.
  const auto add = [&](const char* metric, const char* work, const char* unit) {
    if (const std::optional<double> amount = summary.number_at(work)) {
      result.metrics[metric] = {
          .unit = unit, .value = *amount / time->second.value, .better = Better::higher};
    }
  };
  add("bandwidth", "bytes", "GB/s");
  add("flops", "flops", "GFLOP/s");
}

void measure_into(CaseResult& result, const PlannedCase& planned, CaseProcess& process,
                  const std::optional<fs::path>& profile_folder) {
  auto& [callgrind, worker] = process;
  const JsonValue prepared = worker.prepare(planned.id_for_worker(), planned.measure);
  if (prepared.flag_at("finished")) {
    add_metrics(prepared, result);
    return worker.quit();
  }
  const bool has_operators = prepared.flag_at("operators");
  add_metrics(worker.check(), result);
  if (callgrind) {
    auto [count, profile] = count_instructions(worker, *callgrind, planned.catalog->command.folder);
    result.metrics["instructions"] = std::move(count);
    profile = SecretMask::own().name(std::move(profile));
    if (profile_folder) write_file(*profile_folder / profile_name(result.id), profile);
    if (planned.profile.trace) {
      const fs::path file = planned.profile.folder / "profiler" / profile_name(result.id);
      write_file(file, profile);
      inform("profile: " + shown_path(file));
    }
  } else {
    Metric& time = result.metrics["time"] = time_metric(worker, planned.max_time);
    const Seconds iteration(time.value / 1e9);
    const bool wants_files = planned.profile.trace || planned.profile.memory;
    const bool can_profile = !wants_files || write_profiles(worker, planned, iteration);
    if (can_profile && (has_operators || planned.profile.trace))
      time.functions = time_operators(worker, result.id, iteration);
  }
  const JsonValue summary = worker.finish();
  add_rates(summary, result);
  add_metrics(summary, result);
  worker.quit();
}

CaseResult skipped(const CaseResult& result, const std::string& reason) {
  return {.id = result.id,
          .status = Status::skipped,
          .reason = reason,
          .suite = result.suite,
          .tags = result.tags};
}

// Throws CaseEnded unless the command succeeded.
void require_success(const Output& output, const PlannedCommand& planned, const InnerExits& inner = {}) {
  if (output.exit.timed_out) {
    throw CaseEnded(Status::timeout,
                    fmt::format("no result within the timeout of {}", format_duration(planned.timeout)));
  }
  if (!output.exit.ok()) throw CaseEnded(Status::failed, "the command " + output.exit.describe());
  if (inner.crash) throw CaseEnded(Status::failed, "a program in the command " + inner.crash->describe());
}

// What a command that fails has printed is kept.
void read_printed(const PlannedCommand& planned, const Output& output, const InnerExits& inner, Run& run) {
  std::string problem;
  try {
    run = read_one_run(decode_text(output.out), "its output");
    if (run.results.empty()) problem = "the command printed no results";
  } catch (const InputError& error) {
    problem = fmt::format("the command printed no readable results: {}", error.what());
  }
  require_success(output, planned, inner);
  if (!problem.empty()) throw CaseEnded(Status::failed, problem);
}

Run counted_run(const PlannedCommand& planned, const CommandCount& count,
                const std::optional<fs::path>& profile_folder) {
  if (count.output.err.find("SIGILL") != std::string::npos && !count.output.exit.ok())
    throw CaseEnded(Status::failed, "Valgrind met an instruction that it lacks; build without -march=native");
  require_success(count.output, planned);
  if (!count.is_whole) {
    throw CaseEnded(
        Status::failed,
        "a process was killed or left running, so its count is lost; make the command wait for it");
  }
  if (count.profiles.empty())
    throw CaseEnded(Status::failed, "the command starts no program, and the shell itself is not counted");
  CaseResult result{.id = {planned.name}};
  try {
    result.metrics["instructions"] = count.instructions(planned.command.folder);
  } catch (const InputError& malformed) {
    throw CaseEnded(Status::failed, malformed.what());
  }
  for (std::size_t i = 0; profile_folder && i < count.profiles.size(); ++i)
    write_file(*profile_folder / fmt::format("{}.{}", profile_name(result.id), i + 1),
               SecretMask::own().name(count.profiles[i]));
  return {.toolchain = {{"libc", std::string("glibc ") + gnu_get_libc_version()}}, .results = {result}};
}

}  // namespace

CaseResult measure_case(const PlannedCase& planned, std::optional<double> accuracy_bound,
                        const std::optional<fs::path>& profile_folder, std::unique_ptr<CaseProcess> process) {
  if (planned.measure == Measure::time) remove_profiles(planned.profile, planned.blank.id);
  if (planned.skip_reason) return skipped(planned.blank, *planned.skip_reason);
  CaseResult result = planned.blank;
  try {
    const auto own = process ? std::move(process) : std::make_unique<CaseProcess>(planned);
    measure_into(result, planned, *own, profile_folder);
    check_accuracy(result, accuracy_bound, planned.accuracy_multiplier);
    return result;
  } catch (const CaseEnded& ending) {
    result.status = ending.status();
    result.reason = ending.what();
  } catch (const InputError& malformed) {
    result.status = Status::failed;
    result.reason = malformed.what();
  }
  if (planned.measure == Measure::instructions && result.reason.find("SIGILL") != std::string::npos) {
    result.reason += "; Valgrind cannot run AVX-512, so build this worker without -march=native";
  }
  result.metrics.clear();
  return result;
}

bool is_profile_name(const std::string& name) {
  return any_glob_matches({"callgrind.out.*.????????????", "callgrind.out.*.????????????.*"}, name);
}

Seconds time_command(const PlannedCommand& planned) {
  const ExitWatch watch;
  const Output output = capture(watch.watching(planned.command), planned.timeout, KeepOutput::tail);
  try {
    require_success(output, planned, watch.exits());
  } catch (const CaseEnded& ending) {
    throw CaseEnded(ending.status(), with_last_output(ending.what(), output.err));
  }
  return output.exit.elapsed;
}

CommandRun run_command(const PlannedCommand& planned, std::optional<double> accuracy_bound,
                       const std::optional<fs::path>& profile_folder, const std::string& filter) {
  if (planned.skip_reason)
    return {{.results = {skipped({.id = {planned.name}, .suite = planned.name}, *planned.skip_reason)}}};
  const Command command = with_filter(planned.command, filter);
  const ExitWatch watch;
  // Before a count, this run fills the caches that a fresh checkout lacks, such as Python's bytecode.
  Output output = capture(watch.watching(planned.files ? planned.files->watching(command) : command),
                          planned.timeout, planned.is_counted ? KeepOutput::tail : KeepOutput::all);
  const InnerExits inner = watch.exits();
  Run run;
  try {
    if (planned.is_counted) {
      require_success(output, planned, inner);
      const CommandCount count = count_command(command, planned.timeout);
      output = count.output;
      run = counted_run(planned, count, profile_folder);
    } else {
      read_printed(planned, output, inner, run);
    }
  } catch (const CaseEnded& ending) {
    run.results.push_back({.id = {planned.name},
                           .status = ending.status(),
                           .reason = with_last_output(ending.what(), output.err),
                           .tags = {kWholeCommandTag}});
  }
  for (CaseResult& result : run.results) {
    result.suite = planned.name;
    const Expected expected = expected_of(planned.expectations, result.id, planned.hardware);
    if (expected.skip != nullptr) result = skipped(result, expected.skip->citation());
    check_accuracy(result, accuracy_bound, expected.accuracy_multiplier);
  }
  return {std::move(run), inner.failures};
}

}  // namespace pawl
