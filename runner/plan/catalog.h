// What a worker says that it can run.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/config/config.h"
#include "core/error.h"
#include "core/process/process.h"
#include "core/results/gpu_hardware.h"
#include "core/text/json.h"
#include "overhead/callgrind.h"

namespace pawl::runner {

struct Benchmark {
  std::string name;
  int version = 1;
  Measure measure = Measure::time;
  std::vector<std::string> tags;
  std::vector<CaseId> cases;  // The cases of the benchmark's grids, in order.
  std::map<CaseId, std::vector<std::string>> grid_tags;
  std::map<std::string, std::vector<std::string>> choices;
  TextMap options;   // Parameters that are left out of a case's name at these values.
  TextMap baseline;  // What makes a case the one that speedups are measured against.
  std::optional<std::string> bandwidth_limit;
  std::map<CaseId, std::string> keys;  // A harness knows its cases by these.

  [[nodiscard]] std::vector<std::string> parameters() const;
  [[nodiscard]] bool accepts(const std::string& parameter, const std::string& value) const;
  [[nodiscard]] CaseId id_of(TextMap params) const;
  // As id_of, but keeps the name of `id`, which a model file may have chosen.
  [[nodiscard]] CaseId variant_of(const CaseId& id, TextMap params) const;
  // Returns every parameter of the case, options included.
  [[nodiscard]] TextMap params_of(const CaseId& id) const;
  // Returns the case that the speedup of `id` is measured against, which may be `id` itself.
  [[nodiscard]] CaseId baseline_of(const CaseId& id) const;
  // Returns the benchmark's tags, and those of every grid that holds the case.
  [[nodiscard]] std::vector<std::string> tags_of(const CaseId& id) const;
  void add_tags_to(std::vector<std::string>& known) const;
};

// The GPUs that a worker lists. Every field is empty if the worker says nothing of GPUs.
struct CudaReport {
  std::vector<GpuIdentity> devices;
  std::string driver;
  std::string problem;  // Why there is no device.
};

class Adapter;
class WorkerPool;

struct Catalog {
  Command command;
  TextMap toolchain;
  std::vector<Benchmark> benchmarks;
  std::string missing;              // Why there are no benchmarks, if the worker's module is missing.
  bool counts_all_threads = false;  // The worker expects callgrind to collect on every thread from the start.
  bool traces_itself = false;       // The worker answers the request `look`.
  std::shared_ptr<const Adapter> adapter;  // With an adapter, `command` is the harness's own program.
  std::shared_ptr<WorkerPool> pool;        // Null unless one process serves many cases.
  bool forks = false;  // The worker serves each case in a fork, and answers the request `fork`.
  // A worker that forks counts many cases in one process too, under this run of callgrind.
  std::shared_ptr<const overhead::CallgrindRun> callgrind;
  std::shared_ptr<WorkerPool> counting_pool;
  std::shared_ptr<WorkerPool> brief_pool;  // For the brief rounds of a worker that has no `pool`.
  CudaReport cuda;
  std::optional<Command> cuda_worker;  // Runs this worker's cases that are on a GPU.

  [[nodiscard]] const Benchmark* find(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> names() const;
};

// Reads the worker's reply to `list`. Throws InputError.
[[nodiscard]] Catalog read_catalog(const JsonValue& listing);

// Adds a harness's cases, each with its key.
void add_cases(const std::vector<std::pair<CaseId, std::string>>& cases, Catalog& catalog);
// Adds a harness's cases under the names that its own result file gives them, so that stored series go on.
void add_cases_named_by(const std::string& results, const std::vector<std::string>& keys, Catalog& catalog);

// A harness may have to build or import much before it can list its cases.
inline constexpr Seconds kTimeToListHarness{900};

struct UnlistedWorker : EnvironmentError {
  UnlistedWorker(const std::string& program, const std::string& cause, const std::string& advice);
  std::string reason;  // The reason names no path, so that it is the same on both sides.
};

// Starts the worker and asks for its listing. Throws UnlistedWorker if there is no answer.
[[nodiscard]] Catalog ask_for_catalog(const Command& worker, Harness harness = Harness::none);

}  // namespace pawl::runner
