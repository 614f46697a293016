#include "runner/measure/run_case.h"

#include <cmath>

#include "core/io/log.h"
#include "core/process/secrets.h"
#include "core/results/result_file.h"
#include "core/results/statistics.h"
#include "core/text/text.h"
#include "runner/adapters/adapter.h"
#include "runner/measure/prober.h"
#include "runner/measure/read_outputs.h"
#include "runner/measure/results.h"
#include "runner/measure/sampling.h"
#include "runner/measure/worker_pool.h"
#include "runner/profiles/profiling.h"

namespace pawl::runner {
namespace {

void add_metrics(const JsonValue& reply, CaseResult& result) {
  const std::optional<JsonValue> metrics = reply.find("metrics");
  if (!metrics) return;
  for (const auto& [name, metric] : metrics->members()) result.metrics.emplace(name, read_metric(metric));
}

Metric time_metric(Worker& worker, const PlannedCase& planned) {
  const auto run_batch = [&](std::uint64_t iterations) { return worker.run_batch(iterations); };
  std::vector<double> samples = take_samples(run_batch, planned.max_time, planned.least_samples);
  // A thousandth of a nanosecond is below any clock; more digits only swell the files.
  for (double& sample : samples) sample = std::round(sample * 1e3) / 1e3;
  return {.unit = "ns", .value = median(samples), .better = Better::lower, .samples = samples};
}

struct Count {
  Metric metric;
  std::string profile;
};

// Counts one call and then many. The mean of the many is reported only if it differs from the one call.
Count count_instructions(Worker& worker, const overhead::CallgrindRun& callgrind, const fs::path& root) {
  constexpr double kSteadyShare = 0.001;
  const auto count = [&](int calls, int number) {
    const double counted = worker.count(calls);
    Count taken{.profile = callgrind.requested_profile(number)};
    taken.metric = instructions_per_iteration(taken.profile, counted, root);
    return taken;
  };
  Count one = count(1, 1);
  const int calls = iterations_to_count(one.metric.value);
  if (calls == 1) return one;
  Count mean = count(calls, 2);
  return std::abs(mean.metric.value / one.metric.value - 1) > kSteadyShare ? mean : one;
}

void add_rates(const JsonValue& summary, CaseResult& result) {
  const auto time = result.metrics.find("time");
  if (time == result.metrics.end()) return;
  // An amount per nanosecond is that many billion per second.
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
  const overhead::CallgrindRun* callgrind = process.callgrind.get();
  Worker& worker = *process.worker;
  const JsonValue prepared =
      worker.prepare(planned.id_for_worker(), planned.key(), planned.measure,
                     planned.may_reuse_caches ? Purpose::outputs : Purpose::whole_reading);
  if (prepared.flag_at("finished")) {
    add_metrics(prepared, result);
    return process.end();
  }
  const bool has_operators = prepared.flag_at("operators");
  // A harness has nothing to check, and one call of its case may be slow.
  if (planned.key().empty()) add_metrics(worker.check(), result);
  if (prepared.flag_at("outputs")) result.outputs = read_outputs(worker);
  if (callgrind != nullptr) {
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
    Metric& time = result.metrics["time"] = time_metric(worker, planned);
    const Seconds iteration(time.value / 1e9);
    // A worker that forks is slow to prepare a case again.
    if (planned.files && planned.catalog->forks && iteration <= kSlowestTracedByWorker)
      result.code = worker.look(1).text_at("code");
    const bool wants_files = planned.profile.trace || planned.profile.memory;
    const bool can_profile = !wants_files || write_profiles(worker, planned, iteration);
    if (can_profile && (has_operators || planned.profile.trace))
      time.functions = time_operators(worker, result.id, iteration);
  }
  const JsonValue summary = worker.finish();
  add_rates(summary, result);
  add_metrics(summary, result);
  process.end();
}

}  // namespace

CaseProcess::CaseProcess(const PlannedCase& planned) : pool(planned.pool()) {
  const Catalog& catalog = *planned.catalog;
  // A waiting worker may hold the memory, the port or the lock that this one needs.
  if (catalog.brief_pool && !planned.is_in_brief_round) catalog.brief_pool->release();
  if (planned.measure == Measure::instructions) {
    callgrind = catalog.callgrind ? catalog.callgrind : std::make_shared<overhead::CallgrindRun>();
    callgrind->forget_profiles();
  }
  const char* threads = catalog.counts_all_threads ? "--collect-atstart=yes" : "--collect-atstart=no";
  const Command command = callgrind ? callgrind->wrap(catalog.command, {overhead::kStartedByProgram, threads})
                                    : planned.worker_command();
  worker = pool != nullptr ? pool->take(planned.empty_result.id, command, planned.timeout)
                           : std::make_unique<Worker>(command, planned.timeout);
}

void CaseProcess::end() {
  if (pool != nullptr) return pool->give_back(std::move(worker));
  worker->quit();
}

CaseResult run_case(const PlannedCase& planned, std::optional<double> accuracy_bound,
                    const std::optional<fs::path>& profile_folder, std::unique_ptr<CaseProcess> process) {
  if (planned.measure == Measure::time) remove_profiles(planned.profile, planned.empty_result.id);
  if (planned.skip_reason) return skipped(planned.empty_result, *planned.skip_reason);
  CaseResult result = planned.empty_result;
  if (!planned.benchmark->keys.empty() && planned.key().empty())
    return skipped(result, "the harness has no case with these parameters");
  try {
    if (planned.measure == Measure::allocations) {
      count_allocations(planned, result);
      return result;
    }
    if (planned.catalog->adapter) return measure_adapted(planned, profile_folder);
    if (!process) process = std::make_unique<CaseProcess>(planned);
    measure_into(result, planned, *process, profile_folder);
    check_accuracy(result, accuracy_bound, planned.accuracy_multiplier);
    return result;
  } catch (const CaseEnded& ending) {
    result.status = ending.status();
    result.reason = ending.what();
    if (process && process->pool != nullptr && process->worker->has_ended_case()) process->end();
  } catch (const InputError& malformed) {
    result.status = Status::failed;
    result.reason = malformed.what();
  }
  if (planned.measure == Measure::instructions && result.reason.find("SIGILL") != npos) {
    result.reason += "; Valgrind cannot run AVX-512, so build this worker without -march=native";
  }
  result.metrics.clear();
  return result;
}

}  // namespace pawl::runner
