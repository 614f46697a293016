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

namespace pawl::runner {

struct Benchmark {
  std::string name;
  int version = 1;
  Measure measure = Measure::time;
  std::vector<std::string> tags;
  std::vector<CaseId> cases;  // Those of its grids, in order.
  std::map<CaseId, std::vector<std::string>> grid_tags;
  std::map<std::string, std::vector<std::string>> choices;
  TextMap options;   // Parameters that are left out of a case's name at these values.
  TextMap baseline;  // What makes a case the one that speedups are measured against.
  std::optional<std::string> bandwidth_limit;
  std::map<CaseId, std::string> keys;  // A harness knows its cases by these.

  [[nodiscard]] std::vector<std::string> parameters() const;
  [[nodiscard]] bool accepts(const std::string& parameter, const std::string& value) const;
  [[nodiscard]] CaseId id_of(TextMap params) const;
  // The same under the name of `id`, which a model file may have chosen.
  [[nodiscard]] CaseId variant_of(const CaseId& id, TextMap params) const;
  // Every parameter of the case, options included.
  [[nodiscard]] TextMap params_of(const CaseId& id) const;
  // The case that its speedup is measured against, which may be itself.
  [[nodiscard]] CaseId baseline_of(const CaseId& id) const;
  // Its own tags, and those of every grid that holds the case.
  [[nodiscard]] std::vector<std::string> tags_of(const CaseId& id) const;
  void add_tags_to(std::vector<std::string>& known) const;
};

// All empty if the worker says nothing of GPUs.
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
  std::string missing;                     // Why it has none, if what it should load is not there.
  bool counts_all_threads = false;         // It expects callgrind to collect on every thread from the start.
  bool traces_itself = false;              // It answers the request `look`.
  std::shared_ptr<const Adapter> adapter;  // With one, `command` is no worker but the harness's program.
  std::shared_ptr<WorkerPool> pool;        // It is null unless one process serves many cases.
  CudaReport cuda;
  std::optional<Command> cuda_worker;  // Runs its cases on a GPU in its place.

  [[nodiscard]] const Benchmark* find(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> names() const;
};

// From the worker's reply to `list`. Throws InputError.
[[nodiscard]] Catalog read_catalog(const JsonValue& listing);

// Adds a harness's cases, each with its key.
void add_cases(const std::vector<std::pair<CaseId, std::string>>& cases, Catalog& catalog);
// The same, with the identities that the harness's own result file gives them, so that stored series go on.
void add_cases_named_by(const std::string& results, const std::vector<std::string>& keys, Catalog& catalog);

// A harness may have to build or import much before it can list its cases.
inline constexpr Seconds kTimeToListHarness{900};

struct UnlistedWorker : EnvironmentError {
  UnlistedWorker(const std::string& program, const std::string& cause, const std::string& advice);
  std::string reason;  // It names no path, so that it is the same on both sides.
};

// Starts the worker and asks. Throws UnlistedWorker if it does not answer.
[[nodiscard]] Catalog ask_for_catalog(const Command& worker, Harness harness = Harness::none);

}  // namespace pawl::runner
