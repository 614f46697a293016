// The text of `go test -bench`.
#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

#include "core/results/harness_ids.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "runner/formats/case_list.h"
#include "runner/formats/readers/readers.h"

namespace pawl::runner {
namespace {

using GoWords = std::span<const std::string_view>;

bool is_name(std::string_view word) {
  constexpr std::string_view kPrefix = "Benchmark";
  return word.starts_with(kPrefix) && word.size() > kPrefix.size() &&
         std::islower(static_cast<unsigned char>(word[kPrefix.size()])) == 0 && word[kPrefix.size()] != ':';
}

// A measurement is the number of iterations, and then pairs of a value and a unit.
bool is_measurement(GoWords words) {
  if (words.size() < 3 || words.size() % 2 == 0 || !is_digits(words[0])) return false;
  for (std::size_t at = 1; at < words.size(); at += 2) {
    if ((!parse_number(words[at]) && !is_non_finite_word(words[at])) || parse_number(words[at + 1]))
      return false;
  }
  return true;
}

bool is_cut_unit(std::string_view unit) {
  const std::array<std::string_view, 4> usual{"ns/op", "B/op", "allocs/op", "MB/s"};
  return std::ranges::any_of(
      usual, [&](std::string_view whole) { return whole != unit && whole.starts_with(unit); });
}

bool is_go_evidence(const TextLine& line) {
  if (line.text.starts_with("goos: ") || line.text.find("--- FAIL: Benchmark") != npos) return true;
  if (!line.text.starts_with("Benchmark") && !line.text.ends_with("/op")) return false;
  const std::vector<std::string_view> words = split_words(line.text);
  return is_name(words[0]) && (is_measurement(GoWords(words).subspan(1)) || line.text.ends_with("/op"));
}

// Splits "BenchmarkSort-4" into "BenchmarkSort" and "4".
std::pair<std::string, std::string> split_suffix(const std::string& name) {
  const std::size_t dash = name.rfind('-');
  // No machine has a thousand processors, and sizes such as 1024 are common.
  if (dash == npos || !is_digits(name.substr(dash + 1)) || name.size() - dash > 4) return {name, ""};
  return {name.substr(0, dash), name.substr(dash + 1)};
}

std::size_t setting_hash(const std::string& key, const std::string& value) {
  return std::hash<std::string>()(key + '\n' + value);
}

class GoReader {
 public:
  explicit GoReader(ResultText& source) : source_(source) {}

  void read(const TextLine& line) {
    if (line.number > line_number_ + 1 || line.text == "PASS") is_running_ = false;
    line_number_ = line.number;
    const std::vector<std::string_view> words = split_words(line.text);
    const std::size_t outcome =
        std::min(line.text.find("--- FAIL: Benchmark"), line.text.find("--- SKIP: Benchmark"));
    if (outcome != npos) {
      const std::vector<std::string_view> parts = split_words(line.text.substr(outcome));
      if (open_ && open_->text.starts_with(parts[2])) open_.reset();
      explained_ = &benchmark_named(parts[2]).result;
      explained_->status = parts[1] == "FAIL:" ? Status::failed : Status::skipped;
      if (explained_->reason.empty()) explained_->reason = std::exchange(logged_, "");
    } else if (is_name(words[0])) {
      abandon_open_line();
      explained_ = nullptr;
      logged_.clear();
      open_ = line;
      is_running_ = !package_.empty() || words.size() == 1;
      if (is_measurement(GoWords(words).subspan(1))) measure(line, GoWords(words).subspan(1));
    } else if (open_ && is_measurement(words)) {
      // The name is printed first, and the benchmark's own output may come between.
      measure(line, words);
    } else if ((words[0] == "ok" || words[0] == "FAIL") && words.size() >= 3) {
      if (package_.empty()) package_ = words[1];
      end_package(words[0] == "FAIL" ? std::optional(std::string(line.text)) : std::nullopt);
    } else if (words[0] == "Unit" && words.size() >= 3) {
      for (const std::string_view word : GoWords(words).subspan(2)) unit_notes_.emplace(words[1], word);
    } else if (words[0] == "panic:") {
      const bool is_explained =
          explained_ != nullptr && explained_->reason.empty() && is_failure(explained_->status);
      if (std::string& reason = is_explained ? explained_->reason : panic_; reason.empty())
        reason = line.text;
    } else if (words[0].find(".go:") != npos) {
      if (std::string& reason = explained_ != nullptr ? explained_->reason : logged_; reason.empty())
        reason = line.text;
    } else if (words[0].ends_with(':') && std::islower(static_cast<unsigned char>(words[0][0])) != 0) {
      configure(words[0].substr(0, words[0].size() - 1), trim(line.text.substr(words[0].size())));
    } else if (line.text.ends_with("/op") && words[0] != "---") {
      source_.pass_over(line);
    }
  }

  Run finish(const TextLine& last) {
    if (open_ && open_->number == last.number && last.is_cut)
      source_.fail_as_cut(last.number, "this result does");
    end_package(panic_.empty() ? std::nullopt : std::optional(panic_));
    // A Unit line holds for the whole file.
    for (const auto& [unit, metric] : by_unit_) {
      if (unit_notes_.contains({unit, "better=higher"})) metric->better = Better::higher;
      if (unit_notes_.contains({unit, "better=lower"})) metric->better = Better::lower;
      if (unit_notes_.contains({unit, "assume=exact"})) metric->exact = true;
    }
    Run run;
    state_hardware(run, "cpu", configuration_["cpu"]);
    state_hardware(run, "architecture", configuration_["goarch"]);
    return cases_.finish(std::move(run));
  }

 private:
  struct GoBenchmark {
    std::string name;  // The name is as Go printed it.
    TextMap configuration;
    CaseResult result;
    TextMap units;  // Each metric's unit is as Go printed it.
  };

  GoBenchmark& benchmark_named(std::string_view name) {
    GoBenchmark*& found = benchmarks_by_key_[{std::string(name), configuration_hash_}];
    if (found != nullptr) return *found;
    found = &benchmarks_.emplace_back(GoBenchmark{std::string(name), configuration_});
    if (const auto excess = limits::name_excess("case", name.size())) source_.fail(line_number_, *excess);
    if (const auto excess = tally_.add(1, limits::label_bytes(found->name, configuration_)))
      source_.fail(line_number_, *excess);
    return *found;
  }

  void measure(const TextLine& line, GoWords words) {
    if (line.is_cut && is_cut_unit(words.back())) source_.fail_as_cut(line.number, "this result does");
    GoBenchmark& own = benchmark_named(split_words(open_.value_or(line).text)[0]);
    open_.reset();
    // A benchmark that panics can still print its line, with nothing measured.
    if (words[0] == "0") {
      explained_ = &own.result;
      return mark(own.result, Status::failed, "");
    }
    for (std::size_t at = 1; at < words.size(); at += 2) {
      auto [name, metric] = go_metric(parse_number(words[at]).value_or(kNoNumber), words[at + 1]);
      if (name == "time" || name == "allocated_memory") metric.resolution = resolution_of(words[at]);
      own.units[name] = words[at + 1];
      if (!add_sample(own.result, name, metric)) source_.pass_over(line);
    }
    note_iterations(own.result, parse_number(words[0]).value_or(0));
  }

  // With -v, a name also stands alone on a line.
  void abandon_open_line() {
    if (open_ && split_words(open_->text).size() > 1) source_.pass_over(*open_);
    open_.reset();
  }

  void configure(std::string_view key, const std::string& value) {
    if (key == "pkg") {
      if (!package_.empty()) end_package(std::nullopt);
      package_ = value;
    } else if (contains({"goos", "goarch", "cpu"}, key) ||
               (!is_running_ && (!open_ || split_words(open_->text).size() == 1))) {
      const auto [setting, is_new] = configuration_.try_emplace(std::string(key));
      if (!is_new) configuration_hash_ ^= setting_hash(setting->first, setting->second);
      setting->second = value;
      configuration_hash_ ^= setting_hash(setting->first, value);
    }
  }

  // Finds the suffixes that are GOMAXPROCS. A suffix is one if a top-level benchmark has it, as a function's
  // name holds no dash, or if every benchmark has it.
  [[nodiscard]] std::set<std::string> processor_counts() const {
    std::set<std::string> counts;
    std::set<std::string> stems;
    std::map<std::string, std::set<std::string>> holders;
    for (const GoBenchmark& own : benchmarks_) {
      const auto [stem, suffix] = split_suffix(own.name);
      if (stem.find('/') == npos) counts.insert(suffix);
      if (own.result.status != Status::ok) continue;
      stems.insert(stem);
      holders[suffix].insert(stem);
    }
    for (const auto& [suffix, held] : holders) {
      if (held.size() == stems.size()) counts.insert(suffix);
    }
    counts.erase("");
    return counts;
  }

  // A failure of a sub-benchmark is reported for its parents too.
  [[nodiscard]] std::set<std::string> parents_of_failures() const {
    std::set<std::string> parents;
    for (const GoBenchmark& own : benchmarks_) {
      if (own.result.status != Status::failed) continue;
      for (std::size_t slash = own.name.find('/'); slash != npos; slash = own.name.find('/', slash + 1))
        parents.insert(own.name.substr(0, slash));
    }
    return parents;
  }

  void end_package(const std::optional<std::string>& failure) {
    const auto has_failed = [](const GoBenchmark& own) { return own.result.status == Status::failed; };
    if (failure && (open_ || !panic_.empty() || std::ranges::none_of(benchmarks_, has_failed))) {
      const std::string name = open_ ? std::string(split_words(open_->text)[0]) : package_;
      mark(benchmark_named(name.empty() ? "go test" : name).result, Status::failed,
           panic_.empty() ? *failure : panic_);
      open_.reset();
    }
    abandon_open_line();
    const std::set<std::string> counts = processor_counts();
    const std::set<std::string> parents = parents_of_failures();
    for (GoBenchmark& own : benchmarks_) {
      if (own.result.metrics.empty() && parents.contains(own.name)) continue;
      const auto [stem, suffix] = split_suffix(own.name);
      const bool is_counted = counts.contains(suffix);
      own.result.id = split_parameters(is_counted ? stem : own.name, '=');
      if (!package_.empty())
        own.result.id.params[own.result.id.params.contains("pkg") ? "go_pkg" : "pkg"] = package_;
      own.configuration["procs"] = is_counted ? suffix : "1";
      take_medians(own.result);
      CaseResult& result = cases_.add(own.result.id, own.configuration);
      result = std::move(own.result);
      for (const auto& [name, unit] : own.units) by_unit_.emplace_back(unit, &result.metrics.at(name));
    }
    benchmarks_.clear();
    benchmarks_by_key_.clear();
    explained_ = nullptr;
    is_running_ = false;
    package_.clear();
    panic_.clear();
  }

  ResultText& source_;
  CaseList cases_{source_};
  limits::CaseTally tally_;  // Benchmarks are counted as they come, long before they become cases.
  std::size_t line_number_ = 0;
  TextMap configuration_;
  std::size_t configuration_hash_ = 0;  // A hash is the key, as a log can hold thousands of settings.
  std::set<std::pair<std::string, std::string>> unit_notes_;
  std::vector<std::pair<std::string, Metric*>> by_unit_;

  // The members below describe the package that is being read.
  std::string package_;
  std::deque<GoBenchmark> benchmarks_;
  std::map<std::pair<std::string, std::size_t>, GoBenchmark*> benchmarks_by_key_;
  std::optional<TextLine> open_;     // A name whose numbers are yet to come.
  CaseResult* explained_ = nullptr;  // A failure or skip whose reason may follow.
  std::string logged_;               // With -v, the reason comes first.
  std::string panic_;
  // `go test` writes no setting among a package's results, so there a benchmark printed "seed: 7" itself.
  bool is_running_ = false;
};

}  // namespace

std::pair<std::string, Metric> go_metric(double value, std::string_view unit) {
  if (unit.ends_with("/op") && is_duration(unit)) return {"time", duration(value, unit)};
  if (unit == "MB/s") return {"bandwidth", rate(value, "MB/s")};
  if (unit == "B/op") return {"allocated_memory", {.unit = "bytes", .value = value, .better = Better::lower}};
  if (unit == "allocs/op") return {"allocations", {.unit = "count", .value = value, .better = Better::lower}};
  const std::string name(unit);
  return {name, is_rate(unit) ? rate(value, name) : Metric{.unit = name, .value = value}};
}

std::vector<Run> read_go(ResultText& source) {
  const std::vector<TextLine> lines = source.lines();
  if (std::ranges::none_of(lines, is_go_evidence)) return {};
  GoReader reader(source);
  for (const TextLine& line : lines) reader.read(line);
  return {reader.finish(lines.back())};
}

}  // namespace pawl::runner
