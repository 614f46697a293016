// pawl.yml, as docs/configuration.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/alert_rules.h"
#include "core/config/expectations.h"
#include "core/config/hardware_aliases.h"
#include "core/config/receivers.h"
#include "core/config/tolerances.h"
#include "core/error.h"
#include "core/text/clock.h"

namespace pawl {

class YamlValue;

enum class Measure { time, instructions, allocations };
inline constexpr EnumWords<Measure, 3> kMeasureWords{"measure", {"time", "instructions", "allocations"}};

inline constexpr const char* kAllocationsMetric = "allocations";
inline constexpr const char* kPeakHeapMetric = "peak_heap";

// Returns the way of measuring that alone gives the metric, if only one does.
[[nodiscard]] inline std::optional<Measure> measure_of(std::string_view metric) {
  if (metric == kAllocationsMetric || metric == kPeakHeapMetric) return Measure::allocations;
  if (metric == "instructions") return Measure::instructions;
  return metric == "time" ? std::optional(Measure::time) : std::nullopt;
}

// How cases are measured. A flag wins over pawl.yml, pawl.yml over a suite's entry, and that over
// the suite.
struct CaseSettings {
  std::optional<Measure> measure;
  std::optional<Seconds> max_time;  // Limits the sampling of one case.
  std::optional<Seconds> timeout;   // Limits all of one case, or one command.

  // Reads the settings from a map, and refuses any further key that is not in `other_keys`.
  [[nodiscard]] static CaseSettings read(const YamlValue& map, std::vector<std::string> other_keys);
  // Returns these settings, with `fallback` filling in those that are unset.
  [[nodiscard]] CaseSettings over(const CaseSettings& fallback) const;
  bool operator==(const CaseSettings&) const = default;
};

enum class RunKind { changes, nightly };
inline constexpr EnumWords<RunKind, 2> kRunKindWords{"kind of run", {"changes", "nightly"}};

// The harness that an adapter makes a worker of.
enum class Harness { none, google_benchmark, pytest, asv, go };
inline constexpr EnumWords<Harness, 5> kHarnessWords{"harness",
                                                     {"worker", "google_benchmark", "pytest", "asv", "go"}};

// One entry of `benchmarks`: a command, or a suite, a worker or both.
struct BenchmarkEntry {
  std::string suite;
  std::string worker;
  std::string command;
  std::string name;  // The `suite` of the entry's results.
  CaseSettings settings;
  std::string place;
  std::optional<RunKind> only;      // Other kinds of run leave the entry out, unless they name it.
  Harness harness = Harness::none;  // With a harness, `worker` holds what follows that harness's key.
  bool is_program = false;          // pawl times the `command` itself, and does not read its output.

  [[nodiscard]] bool runs_python_harness() const {
    return harness == Harness::pytest || harness == Harness::asv;
  }
  // Returns whether both entries measure the same thing in the same way, under whatever names.
  [[nodiscard]] bool runs_like(const BenchmarkEntry& other) const;
};

// "benchmarks/pr.yml" is the suite "pr".
[[nodiscard]] std::string suite_name(const std::string& file_or_name);

// What an undecided verdict does to the exit status and the commit status.
enum class OnUndecided { fail, warn };
inline constexpr EnumWords<OnUndecided, 2> kOnUndecidedWords{"value of on_undecided", {"fail", "warn"}};

inline constexpr double kDefaultProofMargin = 0.1;

struct Config {
  std::optional<std::string> project;
  std::optional<std::string> baseline;
  std::string baseline_place;
  std::optional<std::string> build;
  std::vector<std::string> inputs;    // Files that git does not track, which both sides share.
  std::vector<std::string> pass_env;  // Globs of the secret-looking variables that children get.
  double proof_margin = kDefaultProofMargin;
  OnUndecided on_undecided = OnUndecided::fail;
  Seconds budget{600};             // Limits paired measuring in one job.
  Seconds case_budget{20};         // Limits the pairing of one case.
  Seconds harness_case_budget{3};  // A stated `case_budget` replaces this one too.
  bool require_baseline = false;
  bool look = true;  // Cases that run the same code on both sides are timed only briefly.
  bool steady_allocator = true;
  std::string setup;  // `ab --setups` runs this command beside `build`. It is no key of pawl.yml.
  std::vector<BenchmarkEntry> benchmarks;
  std::vector<Rule> rules;
  std::vector<Expectation> expectations;
  std::vector<Receiver> receivers;
  std::vector<AlertRule> alerts;
  std::optional<std::string> hud_url;
  std::optional<std::string> hud_benchmark_name;
  std::string label = "ciflow/benchmark";  // This label on a pull request asks for the benchmarks.
  HardwareAliases hardware_aliases;
  std::string dashboard_url;  // Empty, or an address that is safe as a link's target and has no fragment.
};

// Throws InputError.
[[nodiscard]] Config parse_config(const std::string& text, const std::string& source_name);

// Returns the error for two entries that report the same metric of one case.
[[nodiscard]] InputError clash_of_entries(const std::string& one, const std::string& other,
                                          const std::string& metric, const CaseId& id);

}  // namespace pawl
