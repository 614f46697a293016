#include "runner/measure/run_plan.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "core/io/log.h"
#include "core/process/secrets.h"
#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "overhead/callgrind.h"
#include "runner/machine/hardware.h"
#include "runner/measure/filter.h"
#include "runner/measure/progress.h"
#include "runner/measure/run_case.h"
#include "runner/measure/run_command.h"
#include "runner/measure/worker_pool.h"
#include "runner/plan/cuda_cases.h"
#include "runner/profiles/profiling.h"

namespace pawl::runner {
namespace {

TextMap toolchain_of(const Plan& plan) {
  std::map<std::string, std::vector<std::string>> versions;
  const Catalog* previous = nullptr;
  for (const PlannedCase& planned : plan.cases) {
    if (planned.measure == Measure::instructions && !planned.skip_reason && !versions.contains("valgrind"))
      versions["valgrind"] = {overhead::valgrind_version()};
    if (std::exchange(previous, planned.catalog.get()) == planned.catalog.get()) continue;
    for (const auto& [part, version] : planned.catalog->toolchain) add_once(versions[part], version);
  }
  for (const PlannedCommand& planned : plan.commands) {
    if (planned.kind == CommandKind::counted && !planned.skip_reason && !versions.contains("valgrind"))
      versions["valgrind"] = {overhead::valgrind_version()};
  }
  TextMap toolchain;
  for (const auto& [part, list] : versions) toolchain[part] = join(list, " + ");
  return toolchain;
}

void announce(const Run& run) {
  const TextMap& details = run.hardware.details;
  inform(
      fmt::format("hardware:  {} ({}, {} cores)", run.hardware.name, details.at("cpu"), details.at("cores")));
  for (const auto& [detail, key] : details) {
    if (cuda_index(detail)) inform(fmt::format("{:<10} {}", detail + ":", key));
  }
  std::vector<std::string> parts;
  for (const auto& [part, version] : run.toolchain) parts.push_back(fmt::format("{} {}", part, version));
  inform("toolchain: " + (parts.empty() ? "as the commands report it" : join(parts, ", ")));
}

std::optional<double> value_in_result(const CaseResult& result, const std::string& metric) {
  const auto found = result.metrics.find(metric);
  if (result.status != Status::ok || found == result.metrics.end()) return std::nullopt;
  return found->second.value;
}

std::string outcome_of(const CaseResult& result) {
  if (result.status != Status::ok)
    return fmt::format("{}: {}", kStatusWords.name(result.status), result.reason);
  if (const auto time = value_in_result(result, "time")) return format_value(*time, "ns");
  if (const auto count = value_in_result(result, "instructions"))
    return format_value(*count, "count") + " instructions";
  if (const auto count = value_in_result(result, kAllocationsMetric))
    return format_value(*count, "count") + " allocations";
  return count_of(result.metrics.size(), "metric");
}

// Rounds to the microsecond, as more digits only swell the files.
Seconds rounded(Seconds duration) { return Seconds(std::round(duration.count() * 1e6) / 1e6); }

bool is_counted_in_own_process(const PlannedCase& planned) {
  return planned.measure == Measure::instructions && !planned.catalog->adapter && !planned.catalog->forks;
}

// Returns the process of the case at `index` if that counts it alone, and else null. Valgrind takes longer to
// load a worker than to count a small case, so the counted cases that directly follow are `started` ahead of
// their turn. No other case is, so no other worker is alive while a case is timed.
std::unique_ptr<CaseProcess> prefetched_process(
    const std::vector<PlannedCase>& cases, std::size_t index,
    std::map<std::size_t, std::unique_ptr<CaseProcess>>& started) {
  // Loading takes about four times as long as a small count, so more processes would only hold memory.
  constexpr int kMostProcesses = 4;
  if (cases[index].skip_reason || !is_counted_in_own_process(cases[index])) return nullptr;
  // There is one more process than cores, as a process that has loaded leaves its core idle.
  int room = std::min(usable_cores() + 1, kMostProcesses);
  for (std::size_t next = index; next < cases.size() && room > 0; ++next) {
    if (cases[next].skip_reason) continue;
    if (!is_counted_in_own_process(cases[next])) break;
    if (!started.contains(next)) started.emplace(next, std::make_unique<CaseProcess>(cases[next]));
    --room;
  }
  return std::move(started.extract(index).mapped());
}

class PlanRunner {
 public:
  PlanRunner(const Plan& plan, const AccuracyOptions& accuracy, const std::optional<fs::path>& profile_folder,
             PlanResult& measured)
      : plan_(plan),
        accuracy_(accuracy),
        profile_folder_(profile_folder),
        measured_(measured),
        progress_(plan.cases.size() + plan.commands.size()) {
    for (const PlannedCase& planned : plan.cases) {
      if (std::ranges::find(catalogs_, planned.catalog) == catalogs_.end())
        catalogs_.push_back(planned.catalog);
    }
  }

  // Returns false if an accuracy failure stopped the run.
  bool run_all() {
    for (const CaseResult& failure : plan_.broken_workers) add(failure);
    std::map<std::size_t, std::unique_ptr<CaseProcess>> started;
    for (std::size_t index = 0; index < plan_.cases.size(); ++index) {
      if (!run_and_report(plan_.cases[index], prefetched_process(plan_.cases, index, started))) return false;
    }
    // The pooled workers end now, because a worker names the libraries that it has loaded only as it ends.
    for (const std::shared_ptr<const Catalog>& catalog : catalogs_) {
      if (catalog->pool) catalog->pool->release();
      if (catalog->counting_pool) catalog->counting_pool->release();
    }
    return std::ranges::all_of(plan_.commands,
                               [&](const auto& planned) { return run_and_report_command(planned); });
  }

  void add_bandwidth_shares() {
    for (const PlannedCase& planned : plan_.cases) {
      CaseResult* result = find(planned.empty_result.id);
      const std::optional<PlannedCase> probe = limit_of(planned);
      if (!probe) continue;
      const std::vector<double>& limits = probes_[probe->empty_result.id].bandwidths;
      const std::optional<double> bandwidth =
          result != nullptr ? value_in_result(*result, "bandwidth") : std::nullopt;
      if (bandwidth && !limits.empty())
        result->metrics["bandwidth_share"] = {"ratio", *bandwidth / median(limits), Better::higher};
    }
  }

  void add_speedups() {
    for (const PlannedCase& planned : plan_.cases) {
      CaseResult* result = find(planned.empty_result.id);
      const CaseResult* baseline = find(planned.benchmark->baseline_of(planned.empty_result.id));
      if (result == nullptr || baseline == nullptr || result == baseline) continue;
      const std::optional<double> time = value_in_result(*result, "time");
      const std::optional<double> baseline_time = value_in_result(*baseline, "time");
      if (time && baseline_time) result->metrics["speedup"] = {"x", *baseline_time / *time, Better::higher};
    }
  }

 private:
  struct Probes {
    std::size_t users = 0;
    std::vector<double> bandwidths;
  };

  CaseResult* find(const CaseId& id) {
    const auto found = positions_.find(id);
    return found == positions_.end() ? nullptr : &run_.results[found->second];
  }

  // A case that is both timed and counted, or that two entries measure in different ways, is one result.
  void add(CaseResult result) {
    CaseResult* earlier = find(result.id);
    if (earlier == nullptr) {
      positions_[result.id] = run_.results.size();
      return run_.results.push_back(std::move(result));
    }
    for (auto& [name, metric] : result.metrics)
      metric.suite = result.suite == earlier->suite ? "" : result.suite;
    earlier->metrics.merge(result.metrics);
    earlier->code += result.code;
    earlier->duration =
        rounded(earlier->duration.value_or(Seconds(0)) + result.duration.value_or(Seconds(0)));
    if (is_failure(earlier->status) || result.status == Status::ok) return;
    earlier->status = result.status;
    earlier->reason = result.reason;
    if (is_command_failure(result)) add_once(earlier->tags, kWholeCommandTag);
  }

  void refuse_clash(const CaseResult& result) {
    const CaseResult* earlier = find(result.id);
    if (earlier == nullptr) return;
    for (const auto& [name, metric] : result.metrics) {
      if (earlier->metrics.contains(name))
        throw clash_of_entries(earlier->suite, result.suite, name, result.id);
    }
  }

  [[nodiscard]] bool may_go_on(const CaseResult& result) const {
    return !accuracy_.stop_at_failure || result.status != Status::inaccurate;
  }

  // Returns the case that measures the bandwidth limit of `planned`, on the same device. It comes from the
  // first worker that has such a case, so that the shares in one table have one denominator.
  [[nodiscard]] std::optional<PlannedCase> limit_of(const PlannedCase& planned) const {
    if (!planned.benchmark->bandwidth_limit || planned.measure != Measure::time) return std::nullopt;
    const TextMap& own = planned.empty_result.id.params;
    for (const std::shared_ptr<const Catalog>& catalog : catalogs_) {
      const Benchmark* limit = catalog->find(*planned.benchmark->bandwidth_limit);
      if (limit == nullptr || limit->cases.empty() ||
          (catalog->cuda_worker && cuda_index(planned.empty_result.id)))
        continue;
      TextMap params = limit->cases.front().params;
      if (own.contains("device") && params.contains("device")) {
        if (!limit->accepts("device", own.at("device"))) continue;
        params["device"] = own.at("device");
      }
      PlannedCase probe = planned;
      probe.catalog = catalog;
      probe.benchmark = limit;
      probe.profile = {};
      probe.empty_result = {.id = limit->id_of(std::move(params))};
      return probe;
    }
    return std::nullopt;
  }

  // Memory's speed changes by the second on a shared machine, so it is measured among the cases
  // that need it: before the 1st, the 4th, the 8th, the 16th and so on.
  void probe_bandwidth_limit(const PlannedCase& planned) {
    const std::optional<PlannedCase> probe = limit_of(planned);
    if (!probe || planned.skip_reason) return;
    Probes& probes = probes_[probe->empty_result.id];
    ++probes.users;
    if (!std::has_single_bit(probes.users) || probes.users == 2) return;
    const CaseResult result = run_case(*probe, std::nullopt);
    const std::optional<double> bandwidth = value_in_result(result, "bandwidth");
    if (bandwidth) probes.bandwidths.push_back(*bandwidth);
    progress_.remark(fmt::format("{}: {}", probe->benchmark->name,
                                 bandwidth ? format_value(*bandwidth, "GB/s") : outcome_of(result)));
  }

  bool run_and_report(const PlannedCase& planned, std::unique_ptr<CaseProcess> process) {
    probe_bandwidth_limit(planned);
    progress_.begin(planned.empty_result.id.label());
    const Stopwatch watch;
    CaseResult result = run_case(planned, accuracy_.bound, profile_folder_, std::move(process));
    result.duration = rounded(watch.elapsed());
    progress_.end(outcome_of(result), result.status != Status::ok);
    require_gpu(plan_, result);
    const bool go_on = may_go_on(result);
    add(std::move(result));
    return go_on;
  }

  // A tool may name its cases in another way than the filter does, and is then asked for all.
  [[nodiscard]] CommandRun run_selected(const PlannedCommand& planned) const {
    const std::vector<std::string>& globs = plan_.selection.globs;
    if (const std::string filter = filter_for_globs(globs);
        filter != kEveryCase && takes_filter(planned.command)) {
      CommandRun some = run_command(planned, accuracy_.bound, profile_folder_, filter);
      const std::vector<CaseResult>& results = some.run.results;
      const auto is_found = [&](const std::string& glob) {
        const auto fits = [&](const CaseResult& result) { return result.id.matches(glob); };
        return std::ranges::any_of(results, fits) || std::ranges::any_of(run_.results, fits);
      };
      if (std::ranges::all_of(globs, is_found) && std::ranges::none_of(results, is_command_failure))
        return some;
    }
    return run_command(planned, accuracy_.bound, profile_folder_, kEveryCase);
  }

  bool run_and_report_command(const PlannedCommand& planned) {
    progress_.begin(planned.name);
    const Stopwatch watch;
    const Seconds used_before = processor_time_of_children();
    auto [printed, failed_programs] = run_selected(planned);
    CommandReport& report = measured_.commands.emplace_back(
        CommandReport{.duration = watch.elapsed(),
                      .processor_time = processor_time_of_children() - used_before,
                      .failed_programs = failed_programs});
    run_.toolchain.merge(printed.toolchain);
    const auto is_about_command = [&](const CaseResult& result) {
      return planned.skip_reason || is_command_failure(result);
    };
    std::vector<CaseResult> kept;
    for (CaseResult& result : printed.results)
      (is_about_command(result) || run_.selected(result) ? kept : measured_.unselected)
          .push_back(std::move(result));

    std::string problem;
    bool go_on = true;
    for (CaseResult& result : kept) {
      if (is_about_command(result)) problem = outcome_of(result);
      go_on = go_on && may_go_on(result);
      refuse_clash(result);
      std::vector<std::string>& names = report.metrics[result.id];
      for (const auto& [name, metric] : result.metrics) names.push_back(name);
      result.duration = rounded(report.duration / static_cast<double>(kept.size()));
      add(std::move(result));
    }
    progress_.end(problem.empty() ? count_of(kept.size(), "case") : problem, !problem.empty());
    return go_on;
  }

  const Plan& plan_;
  const AccuracyOptions& accuracy_;
  const std::optional<fs::path>& profile_folder_;
  PlanResult& measured_;
  Run& run_ = measured_.run;
  Progress progress_;
  std::map<CaseId, std::size_t> positions_;
  std::vector<std::shared_ptr<const Catalog>> catalogs_;
  std::map<CaseId, Probes> probes_;
};

}  // namespace

PlanResult run_plan(const Plan& plan, const AccuracyOptions& accuracy,
                    const std::optional<fs::path>& profile_folder) {
  require_gpu(plan);
  PlanResult measured{{.time = now(),
                       .hardware = this_hardware(),
                       .toolchain = toolchain_of(plan),
                       .shard = plan.shard,
                       .selection = plan.selection}};
  note_gpus(plan, measured.run);
  announce(measured.run);
  PlanRunner plan_runner(plan, accuracy, profile_folder, measured);
  try {
    measured.run.interrupted = !plan_runner.run_all();
  } catch (const Interrupted&) {
    measured.run.interrupted = true;
    measured.stopped_by_signal = true;
  }
  if (!plan.commands.empty()) note_printed_gpus(measured.run);
  SecretMask::own().apply(measured.run);
  plan_runner.add_bandwidth_shares();
  plan_runner.add_speedups();
  announce_profiles(plan);
  return measured;
}

}  // namespace pawl::runner
