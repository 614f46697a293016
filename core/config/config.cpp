#include "core/config/config.h"

#include <fmt/core.h>
#include <filesystem>
#include <set>

#include "core/io/limits.h"
#include "core/process/secrets.h"
#include "core/results/gpu_key.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "core/text/yaml.h"

namespace pawl {
namespace {

constexpr int kConfigVersion = 1;

BenchmarkEntry read_benchmark_entry(const YamlValue& item) {
  if (!item.is_map())
    item.fail("start each entry of 'benchmarks' with its kind, such as 'suite: ', 'worker: ' or 'command: '");
  const CaseSettings settings = CaseSettings::read(item, {"suite", "worker", "google_benchmark", "pytest",
                                                          "asv", "go", "command", "program", "name", "only"});
  BenchmarkEntry entry{.suite = item.text_at("suite").value_or(""),
                       .settings = settings,
                       .place = item.place(),
                       .only = item.word_at("only", kRunKindWords)};
  std::string kind;
  for (const std::string key : {"worker", "google_benchmark", "pytest", "asv", "go", "command", "program"}) {
    const std::string text = item.text_at(key).value_or("");
    if (text.empty()) continue;
    if (!kind.empty()) item.fail(fmt::format("a {} takes no {}; start another entry with '- '", key, kind));
    kind = key;
    entry.is_program = key == "program";
    (key == "command" || entry.is_program ? entry.command : entry.worker) = text;
    if (!entry.worker.empty()) entry.harness = kHarnessWords.parse(key, item.place());
  }
  if (kind.empty() && entry.suite.empty())
    item.fail(
        "this entry runs nothing; give it a suite, a worker, a command or a harness, such as 'pytest: .'");
  if (!entry.command.empty() && !entry.suite.empty())
    item.fail("a command takes no suite or worker; start another entry with '- '");
  if (kind == "command" && (settings.measure == Measure::time || settings.max_time)) {
    item.fail(
        "a command times itself; remove 'max_time' and 'measure', or write 'program:' to have pawl time it");
  }
  if (!entry.command.empty() && settings.measure == Measure::allocations)
    item.fail("allocations are counted only for a worker's or a harness's cases; remove 'measure'");
  const bool is_named_by_kind = entry.harness > Harness::google_benchmark;
  entry.name = SecretMask::own().name(
      item.text_at("name").value_or(!entry.suite.empty() ? suite_name(entry.suite)
                                    : is_named_by_kind   ? kind
                                                         : entry.worker + entry.command));
  if (const auto excess = limits::name_excess("benchmark", entry.name.size()))
    item.fail(*excess + " in 'name:'");
  return entry;
}

Rule read_rule(const YamlValue& entry) {
  entry.allow_keys({"match", "metric", "tolerance", "paired_tolerance", "action", "better"});
  Rule rule{.match = entry.text_at("match").value_or("*"),
            .metric = entry.text_at("metric").value_or("*"),
            .action = entry.word_at("action", kActionWords),
            .better = entry.word_at("better", kBetterWords),
            .place = entry.place()};
  if (const auto value = entry.find("tolerance"))
    rule.tolerance = Tolerance::parse(value->text(), rule.metric, value->place());
  if (const auto value = entry.find("paired_tolerance"))
    rule.paired_tolerance = Tolerance::parse(value->text(), rule.metric, value->place());
  if (!rule.tolerance && !rule.paired_tolerance && !rule.action && !rule.better) {
    entry.fail(
        "this rule sets nothing; give it a tolerance, a paired_tolerance, an action or a direction (better)");
  }
  return rule;
}

std::string read_input(const YamlValue& entry) {
  std::string path = std::filesystem::path(entry.text()).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  if (path.empty() || path == "." || path == "*")
    entry.fail(
        "the sides cannot share everything; name the files or folders that the benchmarks read, such as "
        "data/");
  return path;
}

std::string read_variable_name(const YamlValue& entry) {
  std::string name = entry.text();
  if (name.find_first_of("$=, ") != std::string::npos)
    entry.fail("write a list of bare names, such as 'pass_env: [HF_TOKEN, AWS_*]'");
  return name;
}

// A run records only the names of its entries, and those tell what it was meant to measure.
void add_benchmark_entry(const YamlValue& item, std::vector<BenchmarkEntry>& entries) {
  BenchmarkEntry entry = read_benchmark_entry(item);
  for (const BenchmarkEntry& earlier : entries) {
    if (earlier.name != entry.name || earlier.only == entry.only) continue;
    item.fail(fmt::format(
        "this entry and the one at {} are both named '{}' but differ in 'only'; give one a 'name:'",
        earlier.place, entry.name));
  }
  entries.push_back(std::move(entry));
}

// An expectation for one hardware key holds for every key under the same alias.
void add_expectation(const YamlValue& entry, Config& config) {
  Expectation expectation = Expectation::read(entry);
  expectation.hardware = nominal_key(expectation.hardware);
  config.expectations.push_back(expectation);
  const std::string glob = expectation.hardware;
  std::set<std::string> fitting_names;
  for (const auto& [key, name] : config.hardware_aliases.name_by_key) {
    if (glob_match(glob, key)) fitting_names.insert(name);
  }
  for (const auto& [key, name] : config.hardware_aliases.name_by_key) {
    if (!fitting_names.contains(name) || glob_match(glob, key)) continue;
    expectation.hardware = key;
    config.expectations.push_back(expectation);
  }
  if (config.expectations.size() <= limits::kYamlValues) return;
  entry.fail(
      fmt::format("with one for each key of 'hardware_aliases', there are more than {} expectations, which "
                  "is the limit; join them with globs",
                  format_value(limits::kYamlValues, "count")));
}

// An address copied from the browser ends in the view that was open, which is dropped.
std::string read_dashboard_url(const YamlValue& dashboard) {
  constexpr std::size_t kMostBytes = 500;
  constexpr std::string_view kKept = "-._~:/?&=%+,;@[]";
  if (!dashboard.is_map()) dashboard.fail("write it as 'dashboard: {url: https://acme.github.io/kernels/}'");
  dashboard.allow_keys({"url"});
  const std::optional<YamlValue> value = dashboard.find("url");
  if (!value) return {};
  const std::string text = split(trim(value->text()), '#').front();
  const std::vector<std::string> parts = split(lower(text), '/');
  if (parts.size() < 3 || !contains({"https:", "http:"}, parts[0]) || !parts[1].empty() || parts[2].empty())
    value->fail("expected the site's whole address, such as https://acme.github.io/kernels/");
  if (parts[2].find('@') != std::string::npos)
    value->fail("this address is shown in comments; remove the user and the password from it");
  std::string url = parts[0];
  for (const char byte : text.substr(url.size()))
    url += kKept.find(byte) != std::string_view::npos ? std::string{byte} : percent_encoded({&byte, 1});
  if (url.size() > kMostBytes) value->fail(fmt::format("use an address of at most {} bytes", kMostBytes));
  return url;
}

}  // namespace

CaseSettings CaseSettings::read(const YamlValue& map, std::vector<std::string> other_keys) {
  other_keys.insert(other_keys.end(), {"measure", "max_time", "timeout"});
  map.allow_keys(other_keys);
  return {map.word_at("measure", kMeasureWords), map.duration_at("max_time"), map.duration_at("timeout")};
}

CaseSettings CaseSettings::over(const CaseSettings& fallback) const {
  return {measure ? measure : fallback.measure, max_time ? max_time : fallback.max_time,
          timeout ? timeout : fallback.timeout};
}

bool BenchmarkEntry::runs_like(const BenchmarkEntry& other) const {
  return suite == other.suite && worker == other.worker && command == other.command &&
         harness == other.harness && is_program == other.is_program &&
         settings.measure == other.settings.measure;
}

std::string suite_name(const std::string& file_or_name) { return std::filesystem::path(file_or_name).stem(); }

Config parse_config(const std::string& text, const std::string& source_name) {
  const YamlValue file = YamlValue::parse(text, source_name);
  file.check_version(kConfigVersion);
  file.allow_keys({"pawl",        "project",          "baseline",   "build",        "budget",
                   "case_budget", "require_baseline", "benchmarks", "tolerances",   "expectations",
                   "receivers",   "alerts",           "hud",        "label",        "hardware_aliases",
                   "dashboard",   "inputs",           "pass_env",   "proof_margin", "on_undecided",
                   "look",        "steady_allocator"});
  Config config{.project = file.text_at("project"),
                .baseline = file.text_at("baseline"),
                .build = file.text_at("build")};
  if (const auto baseline = file.find("baseline")) config.baseline_place = baseline->place();
  for (const YamlValue& entry : file.items_at("inputs")) config.inputs.push_back(read_input(entry));
  for (const YamlValue& entry : file.items_at("pass_env"))
    config.pass_env.push_back(read_variable_name(entry));
  if (const auto margin = file.find("proof_margin"))
    config.proof_margin = parse_tolerance(margin->text(), "", margin->place());
  config.on_undecided = file.word_at("on_undecided", kOnUndecidedWords).value_or(config.on_undecided);
  config.case_budget = file.duration_at("case_budget").value_or(config.case_budget);
  config.harness_case_budget = file.duration_at("case_budget").value_or(config.harness_case_budget);
  config.budget = file.duration_at("budget").value_or(config.budget);
  if (const auto required = file.find("require_baseline")) config.require_baseline = required->boolean();
  if (const auto look = file.find("look")) config.look = look->boolean();
  if (const auto steady = file.find("steady_allocator")) config.steady_allocator = steady->boolean();
  for (const YamlValue& entry : file.items_at("benchmarks")) add_benchmark_entry(entry, config.benchmarks);
  for (const YamlValue& entry : file.items_at("tolerances")) config.rules.push_back(read_rule(entry));
  config.label = file.text_at("label").value_or(config.label);
  if (const auto aliases = file.find("hardware_aliases"))
    config.hardware_aliases = HardwareAliases::read(*aliases);
  for (const YamlValue& entry : file.items_at("expectations")) add_expectation(entry, config);
  config.receivers = read_receivers(file.items_at("receivers"), source_name);
  for (const YamlValue& entry : file.items_at("alerts"))
    config.alerts.push_back(AlertRule::read(entry, config.receivers));
  if (const auto hud = file.find("hud")) {
    hud->allow_keys({"url", "benchmark_name"});
    config.hud_url = hud->text_at("url");
    config.hud_benchmark_name = hud->text_at("benchmark_name");
  }
  if (const auto dashboard = file.find("dashboard")) config.dashboard_url = read_dashboard_url(*dashboard);
  return config;
}

InputError clash_of_entries(const std::string& one, const std::string& other, const std::string& metric,
                            const CaseId& id) {
  return {
      "pawl.yml",
      fmt::format("both '{}' and '{}' report '{}' of the case {}; rename the case in one, or remove an entry",
                  one, other, metric, id.label())};
}

}  // namespace pawl
