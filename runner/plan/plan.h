// Turns what the user asked for into the cases that will run.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/config/config.h"
#include "runner/measure/allocator.h"
#include "runner/measure/process_watch.h"
#include "runner/measure/sampling.h"
#include "runner/plan/catalog.h"
#include "runner/plan/suite.h"
#include "runner/profiles/files.h"
#include "runner/torchao/options.h"

namespace pawl::runner {

struct CaseQuery {
  std::vector<std::string> patterns;  // Suites and globs.
  std::vector<std::string> tags;
  bool all = false;  // Every case of every worker, whatever the suites say.
  TextMap params;    // These are forced on every case that has such a parameter.
  CaseSettings settings;
  std::optional<Shard> shard;
  std::vector<Expectation> expectations;
  std::string hardware;  // The name that expectations match; empty for this machine's.
  bool nightly = false;  // Leaves out the entries marked `only: changes`, instead of `only: nightly`.
  HardwareAliases hardware_aliases;
  ProfileRequest profile;  // Applies to every timed case, besides what its suite asks.
  ModelOptions models;
  bool reports_broken_workers = false;  // A worker that cannot list its cases is then a result, and no error.
};

struct Checkout {
  fs::path root;        // Where workers and commands are, and run.
  fs::path suite_root;  // Where suite files are.
  OnUnknownName on_unknown_name = OnUnknownName::refuse;
  TextMap environment;  // Workers and commands get these variables besides pawl's own.
};

struct PlannedCase {
  std::shared_ptr<const Catalog> catalog;
  const Benchmark* benchmark = nullptr;  // Points into the catalog.
  CaseResult empty_result;               // Holds the case's id, suite and tags.
  Measure measure = Measure::time;
  Seconds max_time{};
  Seconds timeout{};
  std::optional<std::string> skip_reason;  // Why the case must not run.
  double accuracy_multiplier = 1;
  ProfileRequest profile;                    // written_profiles() lists the files that result.
  std::shared_ptr<const ModelOrigin> model;  // Null unless the case comes from a model file.

  std::optional<TextMap> unmasked_params;  // The worker needs a secret that `empty_result` masks.
  std::shared_ptr<const FileWatch> files;  // Null unless the files that the case uses are logged.
  std::size_t least_samples = kLeastSamples;
  bool may_reuse_caches = false;  // The reading is wanted only for its outputs.
  bool has_steady_allocator = false;
  bool is_in_brief_round = false;

  [[nodiscard]] Command worker_command() const {
    Command command = has_steady_allocator ? with_steady_allocator(catalog->command) : catalog->command;
    return files ? files->watching(std::move(command)) : command;
  }
  // Returns the harness's own key for the case, or "" if the case has no harness.
  [[nodiscard]] std::string key() const {
    const auto found = benchmark->keys.find(id_for_worker());
    return found == benchmark->keys.end() ? "" : found->second;
  }

  // Returns null unless the case's process serves other cases too.
  [[nodiscard]] WorkerPool* pool() const {
    if (is_in_brief_round) return catalog->brief_pool.get();
    return (measure == Measure::instructions ? catalog->counting_pool : catalog->pool).get();
  }

  // A model file names its cases itself, and the worker knows only its benchmark's name.
  [[nodiscard]] CaseId id_for_worker() const {
    return {benchmark->name, unmasked_params.value_or(empty_result.id.params), empty_result.id.version};
  }
};

enum class CommandKind {
  printing,  // The command prints its own results.
  timed,     // The command is one case, whose wall time pawl takes.
  counted,   // The command is one case, under callgrind.
};

struct PlannedCommand {
  std::string name;
  Command command;
  Seconds timeout{};
  CommandKind kind = CommandKind::printing;
  Seconds max_time{};                      // Limits the sampling of a timed command.
  std::optional<std::string> skip_reason;  // Set if an expectation skips the whole command.
  std::vector<Expectation> expectations;  // These apply to the cases that the command reports, on `hardware`.
  std::string hardware;
  std::shared_ptr<const FileWatch> files;  // As in PlannedCase.
};

struct Plan {
  std::vector<PlannedCase> cases;
  std::vector<PlannedCommand> commands;  // A command's cases are known only once it has run.
  Selection selection;
  std::optional<Shard> shard;
  HardwareAliases hardware_aliases;
  std::vector<CaseResult> absent_workers;  // A failure for each entry whose worker an older revision lacks.
  std::vector<CaseResult> broken_workers;  // A failure for each entry whose worker cannot list its cases.
  bool must_have_gpu = false;              // --device cuda was given, and this is no older revision.
  std::string gpu_problem;                 // Why a worker lacks the GPU that was asked for.
};

// Whether the query uses an entry of pawl.yml, so that the project must be built first.
[[nodiscard]] bool uses_configured_entries(const CaseQuery& query,
                                           const std::vector<BenchmarkEntry>& configured);

// Asks the workers what they have. Throws InputError for a word, tag or value that nothing has.
[[nodiscard]] Plan make_plan(const CaseQuery& query, const std::vector<BenchmarkEntry>& configured,
                             const Checkout& checkout);

}  // namespace pawl::runner
