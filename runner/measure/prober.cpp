#include "runner/measure/prober.h"

#include "preload/probe.h"
#include "runner/adapters/adapter.h"
#include "runner/measure/run_command.h"

namespace pawl::runner {
namespace {

std::optional<overhead::PythonFrames> python_frames_in(const JsonValue& reply) {
  if (!reply.has("functions")) return std::nullopt;
  overhead::PythonFrames frames;
  for (const JsonValue& function : reply.items_at("functions")) {
    frames[function.at("address").integer()] = {function.text_at("name"), function.text_at("file"),
                                                static_cast<int>(function.at("line").integer())};
  }
  return frames;
}

}  // namespace

Command under_probe(Command command, const fs::path& folder) {
  command.environment[probe::kFolderVariable] = folder;
  return preloading("probe", std::move(command));
}

overhead::Probed Prober::probe(const PlannedCase& planned, const ProbeRequest& request) {
  const Catalog& catalog = *planned.catalog;
  if (catalog.adapter) return catalog.adapter->probe(planned, request);
  std::unique_ptr<Worker> worker = std::move(worker_);
  if (std::exchange(catalog_, &catalog) != &catalog || !worker) {
    // An earlier worker may have died, and left its records.
    folder_.emplace();
    Command command = under_probe(planned.worker_command(), folder_->path());
    // Python's own allocator would hide its objects from the count, and its hashes decide how its tables
    // grow.
    command.environment["PYTHONMALLOC"] = "malloc";
    command.environment["PYTHONHASHSEED"] = "0";
    worker = std::make_unique<Worker>(command, planned.timeout);
  }
  worker->restart_clock(planned.timeout);
  if (worker->prepare(planned.id_for_worker(), planned.key(), Measure::time, Purpose::paired_round)
          .flag_at("finished"))
    return {};
  const JsonValue reply = worker->probe(request.time, request.with_heap);
  overhead::Probed probed =
      overhead::take_probe_log(folder_->path(), catalog.command.folder, python_frames_in(reply));
  worker->finish();
  if (request.time > Seconds::zero() && catalog.pool && (!catalog.forks || worker->is_fresh())) {
    worker_ = std::move(worker);
  } else {
    worker->quit();
  }
  return probed;
}

overhead::Probed probe_command(const PlannedCommand& planned, const std::string& filter, Seconds time) {
  const TemporaryFolder folder;
  PlannedCommand probed = planned;
  probed.command = under_probe(planned.command, folder.path());
  probed.command.environment[probe::kWholeVariable] = std::to_string(probe::kSampleTime);
  // Each process's addresses are named apart, which takes longer than a quick program does.
  constexpr int kMostRuns = 20;
  const Stopwatch watch;
  for (int run = 0; run == 0 || (run < kMostRuns && watch.elapsed() < time); ++run) {
    for (const CaseResult& result : launch_of(probed, std::nullopt, filter).run_alone().run.results) {
      if (is_command_failure(result)) throw CaseEnded(result.status, result.reason);
    }
  }
  return overhead::take_probe_log(folder.path(), planned.command.folder);
}

void count_allocations(const PlannedCase& planned, CaseResult& result) {
  std::optional<overhead::Heap> heap = Prober().probe(planned, {.with_heap = true}).heap;
  if (!heap) throw CaseEnded(Status::skipped, "pawl cannot count this case's allocations");
  const auto add = [&](const char* name, const char* unit, double value, Stacks& stacks) {
    result.metrics[name] = {.unit = unit,
                            .value = value,
                            .better = Better::lower,
                            .exact = true,
                            .stacks = std::make_shared<const Stacks>(std::move(stacks))};
  };
  add(kAllocationsMetric, "count", heap->allocations, heap->by_count);
  add(kPeakHeapMetric, "bytes", heap->peak_bytes, heap->by_bytes);
}

}  // namespace pawl::runner
