#include "runner/plan/plan.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <utility>

#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/process/secrets.h"
#include "core/text/text.h"
#include "runner/adapters/adapter.h"
#include "runner/machine/hardware.h"
#include "runner/plan/apply_selection.h"
#include "runner/plan/cuda_cases.h"
#include "runner/plan/entries.h"
#include "runner/profiles/profiling.h"
#include "runner/python/prefix.h"
#include "runner/torchao/cases.h"
#include "runner/torchao/model_file.h"

namespace pawl::runner {
namespace {

constexpr Seconds kDefaultMaxTime{1};
// A harness has many cases, whose own defaults are what pawl means to beat.
constexpr Seconds kDefaultHarnessTime{0.05};
constexpr Seconds kDefaultCaseTimeout{300};
constexpr Seconds kDefaultCommandTimeout{3600};
constexpr const char* kTorchSuite = "built-in-torch";

struct Patterns {
  std::vector<BenchmarkEntry> entries;
  std::vector<std::string> globs;
};

Patterns sort_patterns(const CaseQuery& query, const std::vector<BenchmarkEntry>& configured) {
  Patterns patterns;
  for (const std::string& word : query.patterns) {
    const std::vector<BenchmarkEntry> named = entries_named(word, configured);
    if (named.empty()) patterns.globs.push_back(word);
    patterns.entries.insert(patterns.entries.end(), named.begin(), named.end());
  }
  return patterns;
}

std::vector<BenchmarkEntry> entries_by_default(const CaseQuery& query,
                                               std::vector<BenchmarkEntry> configured) {
  const RunKind kind = query.nightly ? RunKind::nightly : RunKind::changes;
  std::erase_if(configured, [&](const BenchmarkEntry& entry) { return entry.only.value_or(kind) != kind; });
  return configured;
}

// A glob such as "softmax_*[device=cuda,*]" names cases that a benchmark's grids need not list.
std::vector<std::string> gpus_in(const std::vector<std::string>& globs) {
  constexpr std::string_view kKey = "device=";
  std::vector<std::string> devices;
  for (const std::string& glob : globs) {
    const std::size_t key = glob.find(kKey);
    if (key == std::string::npos) continue;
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

// Gathers every case of some entries.
class CaseCollector {
 public:
  CaseCollector(const CaseQuery& query, const Checkout& checkout) : query_(query), checkout_(checkout) {}

  void add(const BenchmarkEntry& entry, bool whole_catalog) {
    add_once(plan_.selection.suites, entry.name);
    const CaseSettings settings = query_.settings.over(entry.settings);
    if (!entry.command.empty()) return add_command(entry, settings);
    if (!entry.suite.empty() && is_model_file(suite_file(entry, checkout_.suite_root)))
      return add_models(entry, settings);
    const std::optional<Suite> suite = read_suite(entry);
    if (suite) add_suite(*suite, entry, settings);
    if (suite && !whole_catalog) return;
    if (const std::shared_ptr<const Catalog> catalog = catalog_of(entry))
      add_all(catalog, entry.name, settings);
  }

  void add_torch() { add_all(torch_catalog(), kTorchSuite, query_.settings); }

  [[nodiscard]] Plan& plan() { return plan_; }

 private:
  [[nodiscard]] std::optional<Suite> read_suite(const BenchmarkEntry& entry) const {
    if (entry.suite.empty()) return std::nullopt;
    const fs::path file = suite_file(entry, checkout_.suite_root);
    return parse_suite(read_yaml_text(file), shown_path(file));
  }

  void add_suite(const Suite& suite, const BenchmarkEntry& entry, const CaseSettings& settings) {
    const auto catalog_for = [&](const SuiteEntry& item) {
      const bool is_torch =
          is_builtin(entry) && std::any_of(item.tags.begin(), item.tags.end(),
                                           [](const Located& tag) { return tag.text == kTorchTag; });
      return is_torch ? torch_catalog() : catalog_of(entry);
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

  void add_models(const BenchmarkEntry& entry, const CaseSettings& settings) {
    // Only a file from the command line has an absolute path.
    const fs::path output_root =
        fs::path(entry.suite).is_absolute() ? fs::current_path() : checkout_.suite_root;
    const auto catalog = [&](Engine engine) {
      return engine == Engine::torch ? torch_catalog() : catalog_of(entry);
    };
    for (ModelCase& made :
         model_cases(suite_file(entry, checkout_.suite_root), output_root, query_, checkout_, catalog)) {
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
    if (std::any_of(plan_.broken_workers.begin(), plan_.broken_workers.end(), is_of_entry)) return nullptr;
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

  // Null if an older revision lacks the worker, or if it is broken.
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

// A project's own benchmarks do not hide the built-in ones from a user who names one.
void add_builtins_named(const std::vector<std::string>& globs, const CaseQuery& query,
                        const Checkout& checkout, Plan& plan) {
  const auto names = [](const std::string& glob, const Plan& in) {
    return std::any_of(in.cases.begin(), in.cases.end(),
                       [&](const PlannedCase& planned) { return planned.empty_result.id.matches(glob); });
  };
  std::vector<std::string> unmatched = globs;
  std::erase_if(unmatched, [&](const std::string& glob) {
    return names(glob, plan) || (!plan.commands.empty() && glob.find_first_of("*?") != std::string::npos);
  });
  if (unmatched.empty() || !fs::exists(builtin_worker())) return;
  CaseCollector builtins(query, checkout);
  builtins.add(builtin_entry(), true);
  std::erase_if(unmatched, [&](const std::string& glob) { return !names(glob, builtins.plan()); });
  if (unmatched.empty()) return;
  if (unmatched.size() == globs.size()) plan = {};
  plan.selection.suites.push_back(builtin_entry().name);
  for (const PlannedCase& planned : builtins.plan().cases) {
    if (Selection{.globs = unmatched}.includes(planned.empty_result)) plan.cases.push_back(planned);
  }
}

bool forces_torch_backend(const CaseQuery& query) {
  const auto backend = query.params.find("backend");
  return backend != query.params.end() && backend->second == kTorchTag;
}

bool asks_for_torch(const CaseQuery& query) {
  return contains(query.tags, kTorchTag) || query.models.engine.value_or(Engine::native) != Engine::native ||
         forces_torch_backend(query);
}

// Native models and operators have no `backend` to force, so `backend=torch` chooses the engine instead,
// unless the project's own benchmarks may give that value a meaning.
Engine engine_asked_for(const CaseQuery& query, const Plan& plan) {
  const auto has_own_torch_backend = [](const PlannedCase& planned) {
    return !contains(planned.empty_result.tags, kTorchTag) &&
           contains(planned.benchmark->parameters(), "backend") &&
           planned.benchmark->accepts("backend", kTorchTag);
  };
  const bool means_engine = forces_torch_backend(query) && plan.commands.empty() &&
                            std::none_of(plan.cases.begin(), plan.cases.end(), has_own_torch_backend);
  return query.models.engine.value_or(means_engine ? Engine::torch : Engine::both);
}

// PyTorch's built-in cases join a search that asks for them, or that names what nothing else has.
void add_torch_cases(const std::vector<std::string>& globs, const CaseQuery& query, const Checkout& checkout,
                     Plan& plan) {
  const auto has_case = [&](const auto& fits) {
    return std::any_of(plan.cases.begin(), plan.cases.end(), fits);
  };
  const bool wants_all = asks_for_torch(query) && !has_case([](const PlannedCase& planned) {
                           return contains(planned.empty_result.tags, kTorchTag) ||
                                  (planned.empty_result.id.params.contains("backend") &&
                                   planned.empty_result.id.params.at("backend") == kTorchTag);
                         });
  std::vector<std::string> unmatched = globs;
  std::erase_if(unmatched, [&](const std::string& glob) {
    return (!plan.commands.empty() && glob.find_first_of("*?") != std::string::npos) ||
           has_case([&](const PlannedCase& planned) { return planned.empty_result.id.matches(glob); });
  });
  if (!wants_all && unmatched.empty()) return;
  CaseCollector torch(query, checkout);
  try {
    torch.add_torch();
  } catch (const EnvironmentError&) {
    // Without a usable Python, a misspelt name is still just that.
    if (wants_all) throw;
  }
  for (const PlannedCase& planned : torch.plan().cases) {
    if (!wants_all && !Selection{.globs = unmatched}.includes(planned.empty_result)) continue;
    add_once(plan.selection.suites, kTorchSuite);
    plan.cases.push_back(planned);
  }
}

void mask_secrets(Plan& plan) {
  for (PlannedCase& planned : plan.cases) {
    CaseId shown = SecretMask::own().id(planned.empty_result.id);
    if (shown != planned.empty_result.id)
      planned.unmasked_params = std::exchange(planned.empty_result.id, std::move(shown)).params;
  }
}

// After narrowing, as a forced parameter changes which entries match a case.
void follow_expectations(const CaseQuery& query, Plan& plan) {
  if (query.expectations.empty()) return;
  const std::string hardware = query.hardware.empty() ? this_hardware().name : query.hardware;
  const auto follow = [&](auto& planned, const CaseId& id, const GpuIdentity* gpu = nullptr) {
    const bool is_gpus = gpu != nullptr && query.hardware.empty();
    Expected expected = expected_of(query.expectations, id, is_gpus ? gpu->key() : hardware);
    if (expected.skip != nullptr) planned.skip_reason = expected.skip->citation();
    if (expected.timeout && !query.settings.timeout) planned.timeout = *expected.timeout;
    return expected;
  };
  for (PlannedCase& planned : plan.cases)
    planned.accuracy_multiplier =
        follow(planned, planned.empty_result.id, gpu_of(planned)).accuracy_multiplier;
  for (PlannedCommand& planned : plan.commands) {
    follow(planned, {planned.name});
    planned.expectations = query.expectations;
    planned.hardware = hardware;
  }
}

}  // namespace

bool uses_configured_entries(const CaseQuery& query, const std::vector<BenchmarkEntry>& configured) {
  const std::vector<BenchmarkEntry> named = sort_patterns(query, configured).entries;
  if (named.empty()) return !configured.empty();
  return std::any_of(named.begin(), named.end(),
                     [](const BenchmarkEntry& entry) { return !entry.place.empty(); });
}

Plan make_plan(const CaseQuery& query, const std::vector<BenchmarkEntry>& configured,
               const Checkout& checkout) {
  Patterns patterns = sort_patterns(query, configured);
  const bool names_entries = !patterns.entries.empty();
  // With a suite, globs and tags narrow it. Without one, they search all that the workers have.
  const bool searches = !names_entries && (query.all || !patterns.globs.empty() || !query.tags.empty());
  if (!names_entries) patterns.entries = entries_by_default(query, configured);
  if (patterns.entries.empty() && !configured.empty()) {
    throw InputError(
        configured.front().place,
        fmt::format("every entry of 'benchmarks' is marked 'only: {}'; name one, or {} --nightly",
                    query.nightly ? "changes" : "nightly", query.nightly ? "leave out" : "add"));
  }
  const bool has_only_torch = searches && asks_for_torch(query) && !fs::exists(builtin_worker());
  if (patterns.entries.empty() && !has_only_torch) {
    if (!fs::exists(builtin_worker())) {
      throw InputError(
          "pawl.yml names no benchmarks for this run, and this pawl has no built-in ones; add yours under "
          "'benchmarks:', or have `pawl init` look for them");
    }
    const std::string suite = query.nightly ? "nightly" : "quick";
    patterns.entries = {searches ? builtin_entry() : BenchmarkEntry{.suite = suite, .name = suite}};
  }

  if (const PythonPrefix prefix(checkout.root); prefix.is_wanted_by(patterns.entries)) prefix.prepare();
  CaseCollector collector(query, checkout);
  for (const BenchmarkEntry& entry : patterns.entries) collector.add(entry, searches);
  Plan plan = std::move(collector.plan());
  if (searches && !configured.empty()) add_builtins_named(patterns.globs, query, checkout, plan);
  if (searches) add_torch_cases(patterns.globs, query, checkout, plan);

  plan.selection.globs = patterns.globs;
  plan.selection.tags = query.tags;
  plan.selection.params = query.params;
  plan.shard = query.shard;
  plan.hardware_aliases = query.hardware_aliases;
  const bool knows_all = checkout.on_unknown_name == OnUnknownName::refuse && plan.broken_workers.empty();
  if (knows_all) check_selection(plan, configured);
  // As a tag, so that the other engine's stored cases do not count as missing.
  if (const Engine engine = engine_asked_for(query, plan); engine != Engine::both)
    add_once(plan.selection.tags, std::string(engine == Engine::native ? "!" : "") + kTorchTag);
  narrow(plan, searches && !query.all && query.tags.empty());
  if (checkout.on_unknown_name == OnUnknownName::refuse) check_model_cases(plan);
  restore_model_baselines(plan);
  route_cuda_cases(plan, checkout.on_unknown_name == OnUnknownName::refuse);
  if (knows_all && plan.cases.empty() && plan.commands.empty() && !plan.shard) {
    throw InputError(
        "no case fits all of the names, tags and parameters given; `pawl list --all` shows what there is");
  }
  mask_secrets(plan);
  follow_expectations(query, plan);
  request_profiles(query.profile, plan);
  return plan;
}

}  // namespace pawl::runner
