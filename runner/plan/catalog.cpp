#include "runner/plan/catalog.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/results/result_file.h"
#include "core/text/text.h"
#include "runner/formats/formats.h"
#include "runner/measure/worker.h"
#include "runner/measure/worker_pool.h"
#include "runner/plan/grid.h"

namespace pawl::runner {
namespace {

constexpr Seconds kTimeToList{60};

void add_grid(const std::vector<Axis>& axes, const std::vector<std::string>& tags, Benchmark& benchmark) {
  for (TextMap& params : cross_product(axes)) {
    const auto [entry, is_new] = benchmark.grid_tags.try_emplace(benchmark.id_of(std::move(params)));
    if (is_new) benchmark.cases.push_back(entry->first);
    for (const std::string& tag : tags) add_once(entry->second, tag);
  }
}

std::vector<Axis> axes_of(const JsonValue& grid) {
  std::vector<Axis> axes;
  for (const JsonValue& listed : grid.items_at("axes")) {
    Axis& axis = axes.emplace_back(Axis{{listed.at("name").text()}});
    for (const std::string& value : listed.texts_at("values")) axis.values.push_back({value});
  }
  return axes;
}

void check_case_count(const std::vector<JsonValue>& benchmarks) {
  limits::CaseTally tally;
  for (const JsonValue& object : benchmarks) {
    const std::string name = read_case_id(object).name;
    const auto add = [&](const std::vector<Axis>& axes) {
      if (const auto excess = tally_grid(axes, 1, name.size(), tally))
        throw InputError(fmt::format("the benchmark '{}'", shorten(name, 80)), *excess);
    };
    const std::vector<JsonValue> grids = object.items_at("grids");
    if (grids.empty()) add({});
    for (const JsonValue& grid : grids) add(axes_of(grid));
  }
}

Benchmark read_benchmark(const JsonValue& object) {
  const CaseId identity = read_case_id(object);
  Benchmark benchmark{.name = identity.name,
                      .version = identity.version,
                      .tags = object.texts_at("tags"),
                      .options = object.text_map_at("options"),
                      .baseline = object.text_map_at("baseline")};
  if (const auto measure = object.find("measure")) benchmark.measure = measure->word(kMeasureWords);
  if (const auto limit = object.find("bandwidth_limit")) benchmark.bandwidth_limit = limit->text();
  if (const auto choices = object.find("choices")) {
    for (const auto& member : choices->members())
      benchmark.choices[member.first] = choices->texts_at(member.first);
  }
  const std::vector<JsonValue> grids = object.items_at("grids");
  if (grids.empty()) add_grid({}, {}, benchmark);
  for (const JsonValue& grid : grids) add_grid(axes_of(grid), grid.texts_at("tags"), benchmark);
  return benchmark;
}

void read_harness_cases(const JsonValue& listing, Catalog& catalog) {
  std::vector<std::pair<CaseId, std::string>> cases;
  std::vector<std::string> keys;
  for (const JsonValue& listed : listing.items_at("cases")) {
    keys.push_back(listed.at("key").text());
    if (listed.has("name")) cases.emplace_back(read_case_id(listed), keys.back());
  }
  if (listing.has("named_by")) {
    add_cases_named_by(listing.text_at("named_by"), keys, catalog);
  } else {
    add_cases(cases, catalog);
  }
  catalog.pool = std::make_shared<WorkerPool>(WorkerPool::Reuse::always);
}

CudaReport read_cuda_report(const JsonValue& object) {
  CudaReport report{.driver = object.text_at("driver"), .problem = object.text_at("problem")};
  for (const JsonValue& device : object.items_at("devices"))
    report.devices.push_back(
        {device.at("model").text(), device.at("memory").number(), device.text_at("mig")});
  if (report.devices.empty())
    report.problem = "there is no CUDA device" + (report.problem.empty() ? "" : ": " + report.problem);
  return report;
}

}  // namespace

std::vector<std::string> Benchmark::parameters() const {
  std::vector<std::string> names;
  for (const CaseId& id : cases) {
    for (const auto& param : id.params) add_once(names, param.first);
  }
  for (const auto& option : options) add_once(names, option.first);
  return names;
}

bool Benchmark::accepts(const std::string& parameter, const std::string& value) const {
  const auto allowed = choices.find(parameter);
  return allowed == choices.end() || any_glob_matches(allowed->second, value) ||
         (parameter == "device" && cuda_index(value) && contains(allowed->second, "cuda"));
}

CaseId Benchmark::id_of(TextMap params) const {
  std::erase_if(params, [&](const auto& param) {
    const auto option = options.find(param.first);
    return option != options.end() && option->second == param.second;
  });
  return {name, std::move(params), version};
}

CaseId Benchmark::baseline_of(const CaseId& id) const {
  TextMap params = baseline;
  params.merge(params_of(id));
  return variant_of(id, std::move(params));
}

CaseId Benchmark::variant_of(const CaseId& id, TextMap params) const {
  return {id.name, id_of(std::move(params)).params, version};
}

TextMap Benchmark::params_of(const CaseId& id) const {
  TextMap params = id.params;
  params.insert(options.begin(), options.end());
  return params;
}

std::vector<std::string> Benchmark::tags_of(const CaseId& id) const {
  std::vector<std::string> all = tags;
  if (const auto found = grid_tags.find(id); found != grid_tags.end()) {
    for (const std::string& tag : found->second) add_once(all, tag);
  }
  return all;
}

void Benchmark::add_tags_to(std::vector<std::string>& known) const {
  for (const CaseId& id : cases) {
    for (const std::string& tag : tags_of(id)) add_once(known, tag);
  }
}

const Benchmark* Catalog::find(const std::string& name) const {
  const auto found = std::ranges::find(benchmarks, name, &Benchmark::name);
  return found == benchmarks.end() ? nullptr : &*found;
}

std::vector<std::string> Catalog::names() const {
  std::vector<std::string> all;
  all.reserve(benchmarks.size());
  for (const Benchmark& benchmark : benchmarks) all.push_back(benchmark.name);
  return all;
}

void add_cases(const std::vector<std::pair<CaseId, std::string>>& cases, Catalog& catalog) {
  std::map<std::string, Benchmark> by_name;
  for (const auto& [id, key] : cases) {
    Benchmark& benchmark = by_name[id.name];
    benchmark.name = id.name;
    if (benchmark.keys.emplace(id, key).second) benchmark.cases.push_back(id);
    for (const auto& [name, value] : id.params) add_once(benchmark.choices[name], value);
  }
  for (auto& [name, benchmark] : by_name) catalog.benchmarks.push_back(std::move(benchmark));
}

void add_cases_named_by(const std::string& results, const std::vector<std::string>& keys, Catalog& catalog) {
  const Run run = read_one_run(results, "its listing");
  if (run.results.size() != keys.size())
    throw InputError("its listing", "it names more or fewer cases than it has");
  std::vector<std::pair<CaseId, std::string>> cases;
  cases.reserve(keys.size());
  for (std::size_t place = 0; place < keys.size(); ++place)
    cases.emplace_back(run.results[place].id, keys[place]);
  add_cases(cases, catalog);
}

Catalog read_catalog(const JsonValue& listing) {
  check_format_version(listing, "worker's listing", kProtocolVersion);
  Catalog catalog{.toolchain = listing.text_map_at("toolchain"),
                  .missing = listing.text_at("missing"),
                  .counts_all_threads = listing.flag_at("counts_all_threads"),
                  .traces_itself = listing.flag_at("looks")};
  if (listing.flag_at("forks")) {
    catalog.forks = true;
    catalog.pool = std::make_shared<WorkerPool>(WorkerPool::Reuse::if_fresh);
    catalog.callgrind = std::make_shared<overhead::CallgrindRun>();
    catalog.counting_pool = std::make_shared<WorkerPool>(WorkerPool::Reuse::if_fresh);
  }
  if (listing.has("cases")) read_harness_cases(listing, catalog);
  if (!catalog.pool) catalog.brief_pool = std::make_shared<WorkerPool>(WorkerPool::Reuse::always);
  if (const std::optional<JsonValue> cuda = listing.find("cuda")) catalog.cuda = read_cuda_report(*cuda);
  const std::vector<JsonValue> listed = listing.at("benchmarks").items();
  check_case_count(listed);
  for (const JsonValue& object : listed) catalog.benchmarks.push_back(read_benchmark(object));
  // Registration order follows the link order, which is nobody's choice.
  std::ranges::sort(catalog.benchmarks, {}, &Benchmark::name);
  const auto twin = std::ranges::adjacent_find(catalog.benchmarks, {}, &Benchmark::name);
  if (twin != catalog.benchmarks.end())
    throw InputError(fmt::format("two benchmarks are named '{}'; rename one", twin->name));
  return catalog;
}

UnlistedWorker::UnlistedWorker(const std::string& program, const std::string& cause,
                               const std::string& advice)
    : EnvironmentError(fmt::format("{} did not list its benchmarks: {}{}", program, cause, advice)),
      reason("it did not list its benchmarks: " + cause) {}

Catalog ask_for_catalog(const Command& worker, Harness harness) {
  const std::string program = join(worker.arguments, " ");
  try {
    Worker process(worker, harness == Harness::none ? kTimeToList : kTimeToListHarness);
    const JsonValue listing = process.list();
    Catalog catalog = read_catalog(listing);
    process.quit();
    catalog.command = worker;
    for (const auto& [name, value] : listing.text_map_at("environment"))
      catalog.command.environment[name] = value;
    return catalog;
  } catch (const CaseEnded& failure) {
    throw UnlistedWorker(program, failure.what(),
                         harness != Harness::none
                             ? ""
                             : "\nA `worker:` is written with <pawl/benchmark.h> or the Python package pawl; "
                               "use `command:` for a program that prints its results");
  } catch (const InputError& error) {
    throw InputError(program, error.what());
  }
}

}  // namespace pawl::runner
