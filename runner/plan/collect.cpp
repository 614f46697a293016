#include "runner/plan/collect.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <utility>

#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/text/text.h"
#include "runner/adapters/adapter.h"
#include "runner/plan/cuda_cases.h"
#include "runner/plan/entries.h"
#include "runner/python/prefix.h"
#include "runner/torchao/cases.h"
#include "runner/torchao/model_file.h"

namespace pawl::runner {
namespace {

constexpr Seconds kDefaultMaxTime{1};
// A harness often has hundreds of cases, so each gets little time.
constexpr Seconds kDefaultHarnessTime{0.05};
constexpr Seconds kDefaultCaseTimeout{300};
constexpr Seconds kDefaultCommandTimeout{3600};

// A glob such as "softmax_*[device=cuda,*]" names cases that a benchmark's grids need not list.
std::vector<std::string> gpus_in(const std::vector<std::string>& globs) {
  constexpr std::string_view kKey = "device=";
  std::vector<std::string> devices;
  for (const std::string& glob : globs) {
    const std::size_t key = glob.find(kKey);
    if (key == npos) continue;
    const std::string rest = glob.substr(key + kKey.size());
    const std::string device = rest.substr(0, rest.find_first_of(",]*"));
    if (cuda_index(device)) add_once(devices, device);
  }
  return devices;
}

// A flag's `--measure` applies to a program, but not to a command that prints its results.
CommandKind kind_of(const BenchmarkEntry& entry, const CaseSettings& settings) {
  if ((entry.is_program ? settings : entry.settings).measure == Measure::instructions)
    return CommandKind::counted;
  return entry.is_program ? CommandKind::timed : CommandKind::printing;
}

// Starts each worker once, and adds the cases of each entry to a plan.
class CaseCollector {
 public:
  CaseCollector(const CaseQuery& query, const Checkout& checkout) : query_(query), checkout_(checkout) {}

  void add(const BenchmarkEntry& entry, Scope scope) {
    add_once(plan_.selection.suites, entry.name);
    const CaseSettings settings = query_.settings.over(entry.settings);
    if (!entry.command.empty()) return add_command(entry, settings);
    if (!entry.suite.empty()) {
      const fs::path file = suite_file(entry, checkout_.suite_root);
      if (is_model_file(file)) return add_models(file, entry, settings);
      add_suite(parse_suite(read_yaml_text(file), shown_path(file)), entry, settings);
      if (scope == Scope::suites) return;
    }
    if (const std::shared_ptr<const Catalog> catalog = catalog_of(entry))
      add_all(catalog, entry.name, settings);
  }

  void add_torch(const std::string& suite) { add_all(torch_catalog(), suite, query_.settings); }

  [[nodiscard]] Plan& plan() { return plan_; }

 private:
  void add_suite(const Suite& suite, const BenchmarkEntry& entry, const CaseSettings& settings) {
    const auto catalog_for = [&](const SuiteEntry& item) {
      const bool is_torch = std::ranges::count(item.tags, std::string(kTorchTag), &Located::text) > 0;
      return is_torch && is_builtin(entry) ? torch_catalog() : catalog_of(entry);
    };
    for (const SuiteEntry& item : suite) {
      if (const auto catalog = catalog_for(item))
        tally_entry(item, *catalog, checkout_.on_unknown_name, tally_);
    }
    for (const SuiteEntry& item : suite) {
      const std::shared_ptr<const Catalog> catalog = catalog_for(item);
      if (!catalog) continue;
      for (const SuiteCase& found : expand_suite({item}, *catalog, checkout_.on_unknown_name))
        add_case(catalog, *found.benchmark, found.id, entry.name, settings.over(found.settings));
    }
  }

  void count_case(const CaseId& id, const std::string& suite) {
    if (const auto excess = tally_.add(1, limits::label_bytes(id.name, id.params)))
      throw InputError(suite, *excess);
  }

  void add_models(const fs::path& file, const BenchmarkEntry& entry, const CaseSettings& settings) {
    // Only a file from the command line has an absolute path.
    const fs::path output_root =
        fs::path(entry.suite).is_absolute() ? fs::current_path() : checkout_.suite_root;
    const auto catalog = [&](Engine engine) {
      return engine == Engine::torch ? torch_catalog() : catalog_of(entry);
    };
    for (ModelCase& made : model_cases(file, output_root, query_, checkout_, catalog)) {
      count_case(made.found.id, entry.name);
      add_case(made.catalog, *made.found.benchmark, made.found.id, entry.name,
               settings.over(made.found.settings));
      PlannedCase& planned = plan_.cases.back();
      planned.skip_reason = std::move(made.skip_reason);
      planned.profile = std::move(made.profile);
      planned.model = std::move(made.origin);
    }
  }

  void add_command(const BenchmarkEntry& entry, const CaseSettings& settings) {
    PlannedCommand planned{entry.name, shell_command(entry.command, checkout_.root),
                           settings.timeout.value_or(kDefaultCommandTimeout), kind_of(entry, settings),
                           settings.max_time.value_or(kDefaultMaxTime)};
    planned.command.environment = PythonPrefix(checkout_.root).activate(checkout_.environment);
    plan_.commands.push_back(std::move(planned));
  }

  std::shared_ptr<const Catalog> catalog_from(const Command& worker, Harness harness = Harness::none) {
    std::shared_ptr<const Catalog>& catalog = catalogs_[worker.arguments];
    if (!catalog) {
      Catalog listed = harness == Harness::google_benchmark ? list_google_benchmark(worker)
                       : harness == Harness::go             ? list_go(worker)
                                                            : ask_for_catalog(worker, harness);
      offer_cuda(listed);
      catalog = std::make_shared<Catalog>(std::move(listed));
    }
    return catalog;
  }

  std::shared_ptr<const Catalog> torch_catalog() {
    return catalog_from(torch_worker(checkout_.root, checkout_.environment));
  }

  std::shared_ptr<const Catalog> own_catalog(const BenchmarkEntry& entry) {
    const auto is_of_entry = [&](const CaseResult& failure) { return failure.suite == entry.name; };
    if (std::ranges::any_of(plan_.broken_workers, is_of_entry)) return nullptr;
    try {
      return catalog_from(worker_command(entry, checkout_.root, checkout_.environment), entry.harness);
    } catch (const UnlistedWorker& failure) {
      if (!query_.reports_broken_workers) throw;
      warn(failure.what());
      plan_.broken_workers.push_back(
          {{entry.name}, Status::failed, failure.reason, entry.name, {kWholeCommandTag}});
      return nullptr;
    }
  }

  // Returns null if the worker is broken, or if an older revision lacks it.
  std::shared_ptr<const Catalog> catalog_of(const BenchmarkEntry& entry) {
    if (entry.worker.empty()) {
      if (fs::exists(builtin_worker()))
        return catalog_from({.arguments = {builtin_worker()},
                             .folder = checkout_.root,
                             .environment = checkout_.environment});
      throw InputError(
          entry.place,
          "this pawl was built without its built-in benchmarks; name a worker or a command in pawl.yml");
    }
    const std::string file = worker_file(entry, checkout_.root);
    std::string problem;
    if (fs::exists(checkout_.root / file)) {
      std::shared_ptr<const Catalog> catalog = own_catalog(entry);
      if (!catalog || catalog->missing.empty()) return catalog;
      problem = "has no benchmarks: " + catalog->missing;
    } else {
      problem = "does not exist; " + suggestion_or(file, sibling_files(file, checkout_.root),
                                                   "correct the path, or add a 'build:' that makes it");
    }
    problem = fmt::format("the worker '{}' {}", entry.worker, problem);
    if (checkout_.on_unknown_name == OnUnknownName::refuse) throw InputError(entry.place, problem);
    std::vector<CaseResult>& absent = plan_.absent_workers;
    if (absent.empty() || absent.back().suite != entry.name)
      absent.push_back({{entry.name}, Status::failed, problem, entry.name, {kWholeCommandTag}});
    return nullptr;
  }

  void add_all(const std::shared_ptr<const Catalog>& catalog, const std::string& suite,
               const CaseSettings& settings) {
    for (const Benchmark& benchmark : catalog->benchmarks) {
      for (const CaseId& id : benchmark.cases) count_case(id, suite);
    }
    for (const Benchmark& benchmark : catalog->benchmarks) {
      for (const CaseId& id : benchmark.cases) add_case(catalog, benchmark, id, suite, settings);
      for (const std::string& device : gpus_in(query_.patterns)) {
        if (!benchmark.choices.contains("device") || !benchmark.accepts("device", device)) continue;
        for (CaseId id : benchmark.cases) {
          id.params["device"] = device;
          add_case(catalog, benchmark, id, suite, settings);
        }
      }
    }
  }

  void add_case(const std::shared_ptr<const Catalog>& catalog, const Benchmark& benchmark, const CaseId& id,
                const std::string& suite, const CaseSettings& settings) {
    plan_.cases.push_back(
        {catalog,
         &benchmark,
         {.id = id, .suite = suite, .tags = benchmark.tags_of(id)},
         settings.measure.value_or(benchmark.measure),
         settings.max_time.value_or(benchmark.keys.empty() ? kDefaultMaxTime : kDefaultHarnessTime),
         settings.timeout.value_or(kDefaultCaseTimeout)});
  }

  const CaseQuery& query_;
  const Checkout& checkout_;
  std::map<std::vector<std::string>, std::shared_ptr<const Catalog>> catalogs_;
  limits::CaseTally tally_;
  Plan plan_;
};

}  // namespace

Plan collect_cases(const std::vector<BenchmarkEntry>& entries, Scope scope, const CaseQuery& query,
                   const Checkout& checkout) {
  CaseCollector collector(query, checkout);
  for (const BenchmarkEntry& entry : entries) collector.add(entry, scope);
  return std::move(collector.plan());
}

Plan collect_torch_cases(const std::string& suite, const CaseQuery& query, const Checkout& checkout) {
  CaseCollector collector(query, checkout);
  collector.add_torch(suite);
  return std::move(collector.plan());
}

}  // namespace pawl::runner
