// The vocabulary of results: a run holds cases, and a case holds metrics.
#pragma once

#include <compare>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/clock.h"
#include "core/text/did_you_mean.h"

namespace pawl {

using TextMap = std::map<std::string, std::string>;

enum class Status { ok, inaccurate, failed, timeout, skipped };
inline constexpr EnumWords<Status, 5> kStatusWords{"status",
                                                   {"ok", "inaccurate", "failed", "timeout", "skipped"}};

[[nodiscard]] inline bool is_failure(Status status) {
  return status != Status::ok && status != Status::skipped;
}

enum class Better { lower, higher };
inline constexpr EnumWords<Better, 2> kBetterWords{"direction", {"lower", "higher"}};

// What one function's own code adds to an instruction count.
struct FunctionCost {
  std::string name;
  std::string file;  // The path is the same for builds in different folders.
  int line = 0;      // The function's costliest line, or 0 if that is unknown.
  double cost = 0;
};

class Stacks;

struct Metric {
  std::string unit;
  double value = std::numeric_limits<double>::quiet_NaN();  // NaN where the producer gave no number.
  std::optional<Better> better;
  std::vector<double> samples;
  std::optional<bool> exact;            // Whether the same code always gives the same value, if known.
  std::optional<double> bound;          // For `error`: the largest that is still accurate.
  std::vector<FunctionCost> functions;  // The costliest come first. For `graph_breaks`, these are the breaks.
  // The tolerance where no rule gives one: a fraction, or decibels for a metric in dB.
  std::optional<double> tolerance;
  bool derived = false;  // The value follows from the case's other metrics, so it is shown and not judged.
  std::optional<double>
      margin;  // Half of the 95% interval that the producer's stated spread gives the value.
  std::optional<double>
      resolution;     // The step of the last digit, for a value that was read from rounded text.
  std::string suite;  // The entry that gave the value, if that is not the case's own.
  std::shared_ptr<const Stacks> stacks;  // Result files and the store do not keep a count's stacks.
};

// Returns the metric's stated margin, or else that of its samples' median.
[[nodiscard]] std::optional<double> margin_of(const Metric& metric);

// Beside a counter that may be a total over all iterations, this metric holds their number.
inline constexpr const char* kIterationsMetric = "iterations";

// Whether the value can be judged or be a baseline: finite, and above zero for a time or an
// instruction count, where zero means that nothing was measured.
[[nodiscard]] bool is_valid(std::string_view metric_name, const Metric& metric);

struct CaseId {
  std::string name;
  TextMap params;
  int version = 1;  // Raising the version starts a new series.

  // Returns "softmax_forward[dtype=bf16,shape=64x64]". A label is for people and globs; it is no key, because
  // two cases can print alike.
  [[nodiscard]] std::string label() const;
  // Whether the glob matches the name, or the label with its parameters in any order.
  [[nodiscard]] bool matches(std::string_view glob) const;

  auto operator<=>(const CaseId&) const = default;  // NOLINT(modernize-use-nullptr): a false finding
};

// One metric of one case on one hardware.
struct SeriesId {
  std::string hardware;
  CaseId id;
  std::string metric;

  auto operator<=>(const SeriesId&) const = default;  // NOLINT(modernize-use-nullptr): a false finding
};

struct Outputs;

struct CaseResult {
  CaseId id;
  Status status = Status::ok;
  std::string reason;  // Why the status is not ok.
  std::string suite;   // The suite, worker or command that the case came from.
  std::vector<std::string> tags;
  std::map<std::string, Metric> metrics;
  std::optional<Seconds> duration;  // The wall-clock time. The cases of a command share its time evenly.
  // Result files and the store do not keep the next two.
  std::shared_ptr<const Outputs> outputs;
  std::string code;  // A digest of the code that a call ran, if the look needs no process of its own for it.
};

// This tag tells the case that stands for a failed command from one that the command reports under its own
// name.
inline constexpr const char* kWholeCommandTag = "whole-command";
[[nodiscard]] bool is_command_failure(const CaseResult& result);
// This tag marks a case of a tool that names its benchmark only by the file that it writes.
inline constexpr const char* kNamedByFileTag = "named-by-file";

struct Hardware {
  std::string name;         // The key under which results are compared.
  TextMap details;          // For people: cpu, cores, isa, architecture, memory_gib.
  std::string measured_as;  // Set only where an alias has replaced `name`.

  // Returns the measured name, which is what result files and the store keep.
  [[nodiscard]] const std::string& key() const { return measured_as.empty() ? name : measured_as; }
};

// The shard, from 1, that a plan gives to each case and to each whole command.
struct Split {
  std::string commit;
  std::map<CaseId, int> cases;
  std::map<std::string, int> commands;
};

// One of `count` parts of a run. `index` counts from 1.
struct Shard {
  int index = 1;
  int count = 1;
  int machines = 1;                    // How many kinds of machine run each shard.
  std::string plan;                    // The id of the plan that fixed the split, if one did.
  std::shared_ptr<const Split> split;  // That plan's split. Result files and the store do not keep it.

  // Reads text such as "2/4". Throws InputError at `place`.
  [[nodiscard]] static Shard parse(std::string_view text, const std::string& place);
  [[nodiscard]] std::string text() const;
  // Returns whether this shard runs the case. The plan decides, or else a hash of the case, so that machines
  // agree without talking. With several shards, the answer is false if the plan's split is not at hand.
  [[nodiscard]] bool holds(const CaseResult& result) const;
};

// "long" fits a case with that tag, and "!long" one without.
[[nodiscard]] bool tag_fits(const std::string& wanted, const std::vector<std::string>& tags);
[[nodiscard]] std::string tag_name(const std::string& wanted);

// Which cases a run was asked for. An empty field restricts nothing.
struct Selection {
  std::vector<std::string> suites;
  std::vector<std::string> globs;
  std::vector<std::string> tags;  // A case must fit every tag.
  TextMap params;                 // Flags force these values on the cases that have such a parameter.

  [[nodiscard]] bool includes(const CaseResult& result) const;
  bool operator==(const Selection&) const = default;
};

struct Run {
  std::string id;
  std::string project;
  std::string commit;
  std::string branch;
  std::optional<Timestamp> time;
  Hardware hardware;
  TextMap toolchain;
  std::optional<int> pr;
  bool dirty = false;        // Tracked files were modified.
  bool interrupted = false;  // The run stopped before every selected case had run.
  std::optional<Shard> shard;
  Selection selection;
  std::vector<CaseResult> results;
  // The first parent of a pull request's test merge, if that merge was measured in place of `commit`.
  std::string merged_into;
  std::string machine;  // Which machine of a matrix the job was; its hardware may vary from job to job.

  // How many jobs, this one among them, share one verdict.
  [[nodiscard]] std::size_t jobs() const;
  // Whether this run was asked for that case, which may come from another run.
  [[nodiscard]] bool selected(const CaseResult& result) const;
};

// Returns the first seven digits of a full commit hash, and any other text unchanged.
[[nodiscard]] std::string short_commit(const std::string& commit);

}  // namespace pawl
