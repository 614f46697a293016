#include "flows/compare/causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>

#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/process/secrets.h"
#include "core/results/gpu_hardware.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "flows/compare/runnables.h"
#include "regress/judge/causes/findings.h"
#include "runner/measure/filter.h"
#include "runner/measure/prober.h"
#include "runner/measure/trace_cases.h"

namespace pawl::flows {
namespace {

using Family = std::vector<const judge::Row*>;
using runner::kBase;
using runner::kHead;

// A family's other rows take the cause once this many of its profiles agree.
constexpr std::size_t kAgreeingProfiles = 2;
constexpr std::size_t kMostFlameGraphs = 8;

std::vector<judge::EditedFunction> edits_between(const BuiltSide& base, const BuiltSide& head) {
  // A larger file is generated.
  constexpr std::uintmax_t kLargestSource = 2 << 20;
  const Repository heads = Repository::find(head.measured.root).value();
  ChangedFiles changed = heads.changes(base.commit, std::nullopt);
  std::ranges::copy(changed.added, std::back_inserter(changed.edited));
  const auto texts_in = [&](const fs::path& top) {
    TextMap texts;
    for (const std::string& file : changed.edited) {
      if (judge::is_source_file(file) && fs::is_regular_file(top / file) &&
          fs::file_size(top / file) <= kLargestSource)
        texts[file] = replaced(valid_utf8(read_bytes(top / file)), "\r", "");
    }
    return texts;
  };
  return judge::edited_functions(texts_in(base.worktree->top), texts_in(heads.root()));
}

const Stacks* counted_stacks(const BuiltSide& side, const judge::Row& row) {
  for (const CaseResult& result : side.run().results) {
    if (result.id == row.id && result.metrics.contains(row.metric))
      return result.metrics.at(row.metric).stacks.get();
  }
  return nullptr;
}

// Returns the time of one call, from the side's first reading.
std::optional<Seconds> iteration_at(const BuiltSide& side, const CaseId& id) {
  // A counted case has no time, so a rate of instructions stands in.
  constexpr double kInstructionsPerSecond = 5e9;
  for (const CaseResult& result : side.run().results) {
    if (result.id != id) continue;
    if (const auto time = result.metrics.find("time"); time != result.metrics.end())
      return Seconds(time->second.value * conversion_factor(time->second.unit, "s").value_or(1));
    if (const auto count = result.metrics.find("instructions"); count != result.metrics.end())
      return Seconds(count->second.value / kInstructionsPerSecond);
  }
  return std::nullopt;
}

// A cause ends up in a public report, and a path or a name can hold a secret.
void mask(judge::Cause& cause) {
  cause.function = masked(cause.function);
  cause.file = masked(cause.file);
  for (auto& [name, share] : cause.callees) name = masked(name);
  for (std::string& finding : cause.findings) finding = masked(finding);
  for (judge::Flame& flame : cause.flames) flame.name = masked(flame.name);
}

class CauseFinder {
 public:
  CauseFinder(const BuiltSide& base, const BuiltSide& head, Seconds allowance)
      : sides_{&base, &head},
        runnables_{Runnables(base.measured), Runnables(head.measured)},
        allowance_(allowance),
        edits_(edits_between(base, head)) {}

  // Whether the first readings hold the row's stacks, so that its cause takes no time. Callgrind's stacks of
  // a Python case show only the interpreter.
  [[nodiscard]] bool has_own_stacks(const judge::Row& row) const {
    const std::optional<Runnable> head = runnables_[kHead].of_metric(row.id, row.metric);
    const bool is_of_python = head && head->planned != nullptr && head->planned->catalog->traces_itself;
    return !(is_of_python && row.metric == "instructions") &&
           counted_stacks(*sides_[kBase], row) != nullptr && counted_stacks(*sides_[kHead], row) != nullptr;
  }

  // `with_findings` asks for the allocations and the simulation too.
  [[nodiscard]] std::optional<judge::Cause> explain(const Family& family, const judge::Row& row,
                                                    bool with_findings) {
    const std::optional<Runnable> base = runnables_[kBase].of_metric(row.id, row.metric);
    const std::optional<Runnable> head = runnables_[kHead].of_metric(row.id, row.metric);
    if (!base || !head || (base->planned == nullptr) != (head->planned == nullptr)) return std::nullopt;
    if (has_own_stacks(row))
      return cause_in({*counted_stacks(*sides_[kBase], row), *row.base},
                      {*counted_stacks(*sides_[kHead], row), *row.head});
    if (head->planned == nullptr)
      return row.metric == "time" ? explain_command(family, row, {*base, *head}) : std::nullopt;
    if (row.metric == "time" || row.metric == "instructions")
      return explain_time(row, {*base, *head}, with_findings);
    if (row.metric != "peak_memory") return std::nullopt;
    const auto probed = probe({*base, *head}, {.with_heap = true});
    if (!probed[kBase].heap || !probed[kHead].heap ||
        probed[kHead].heap->peak_bytes <= probed[kBase].heap->peak_bytes)
      return std::nullopt;
    const Stacks& bytes_before = probed[kBase].heap->by_bytes;
    const Stacks& bytes_after = probed[kHead].heap->by_bytes;
    std::optional<judge::Cause> cause =
        cause_in({bytes_before, bytes_before.total()}, {bytes_after, bytes_after.total()});
    if (cause) add_heap_finding(*probed[kBase].heap, *probed[kHead].heap, *cause);
    return cause;
  }

 private:
  using Both = std::array<Runnable, 2>;

  std::optional<judge::Cause> cause_in(const judge::ProfiledSide& base, const judge::ProfiledSide& head,
                                       std::size_t cases = 1) {
    std::optional<judge::Cause> cause = judge::find_cause(base, head, edits_, cases);
    if (cause) cause->flames = judge::flames_of(base, head);
    return cause;
  }

  // A smaller change needs more samples to stand out from their noise.
  [[nodiscard]] Seconds sampling_time(const judge::Row& row) const {
    constexpr Seconds kForTenPercent{0.25};
    const Seconds wanted = kForTenPercent * std::pow(0.1 / row.change.value_or(1), 2);
    return std::max(Seconds(0.1), std::min({wanted, Seconds(1), allowance_ / 6}));
  }

  std::array<overhead::Probed, 2> probe(const Both& both, runner::ProbeRequest request) {
    const auto probe_side = [&, request](runner::PairSide side) {
      return probers_[side].probe(both[side].case_with(hang_limit_for(both[side].duration)), request);
    };
    // A worker that forks uses every core, so its sides take turns.
    auto base = std::async(both[kHead].planned->catalog->forks ? std::launch::deferred : std::launch::async,
                           probe_side, kBase);
    overhead::Probed head = probe_side(kHead);
    return {base.get(), std::move(head)};
  }

  std::optional<judge::Cause> explain_time(const judge::Row& row, const Both& both, bool with_findings) {
    const Seconds iteration =
        iteration_at(*sides_[*row.head > *row.base ? kHead : kBase], row.id).value_or(Seconds(1));
    const auto probed = probe(both, {sampling_time(row), iteration, with_findings});
    if (probed[kBase].time.total() == 0 || probed[kHead].time.total() == 0) return std::nullopt;
    std::optional<judge::Cause> cause =
        cause_in({probed[kBase].time, *row.base}, {probed[kHead].time, *row.head});
    if (!cause || !with_findings) return cause;
    if (row.metric == "time") add_simulation(row, both, iteration, *cause);
    if (probed[kBase].heap && probed[kHead].heap)
      add_heap_finding(*probed[kBase].heap, *probed[kHead].heap, *cause);
    return cause;
  }

  // One profile holds all the cases that the command runs, so its change is that of their mean.
  std::optional<judge::Cause> explain_command(const Family& family, const judge::Row& row, const Both& both) {
    const auto is_of_command = [&](const CaseResult& result) { return result.suite == row.suite; };
    const std::size_t cases =
        std::max<std::ptrdiff_t>(1, std::ranges::count_if(sides_[kHead]->run().results, is_of_command));
    // A program is the only case of its entry, and is run as often as there is time for.
    const bool is_filtered = runner::takes_filter(both[kHead].command->command);
    if (both[kHead].command->kind == runner::CommandKind::printing && !is_filtered &&
        2 * both[kHead].duration > std::max(allowance_, Seconds(2)))
      return std::nullopt;
    const std::string filter = runner::filter_for({row.id}, runner::FilterWidth::names);
    std::array<Stacks, 2>& stacks = command_stacks_[{both[kHead].command, is_filtered ? filter : ""}];
    for (const runner::PairSide side : {kBase, kHead}) {
      if (stacks[side].total() == 0)
        stacks[side] = runner::probe_command(both[side].command_with(hang_limit_for(both[side].duration)),
                                             filter, sampling_time(row))
                           .time;
      if (stacks[side].total() == 0) return std::nullopt;
    }
    const double share =
        is_filtered ? 1 : std::min(1.0, static_cast<double>(family.size()) / static_cast<double>(cases));
    std::optional<judge::Cause> cause =
        cause_in({stacks[kBase], 1}, {stacks[kHead], 1 + share * row.change.value_or(0)}, cases);
    return cause && (cause->is_edited || cases == 1) ? cause : std::nullopt;
  }

  void add_simulation(const judge::Row& row, const Both& both, Seconds iteration, judge::Cause& cause) {
    // Callgrind runs a call about a hundred times more slowly when it simulates.
    constexpr Seconds kSimulatedTime{0.005};
    if (both[kHead].planned->catalog->traces_itself || iteration > 10 * kSimulatedTime) return;
    // Several calls are run where there is time, as the first finds the simulated caches cold.
    const overhead::TraceRequest request{static_cast<int>(std::clamp(kSimulatedTime / iteration, 1.0, 100.0)),
                                         true};
    auto in_background =
        std::async(std::launch::async, runner::trace_cases, std::vector{both[kBase].planned}, request);
    const overhead::Traces heads = runner::trace_cases({both[kHead].planned}, request);
    const overhead::Traces bases = in_background.get();
    if (heads.empty() || bases.empty()) return;
    const auto of_call = [](const overhead::Trace& trace) {
      const double calls = trace.calls;
      return judge::Simulation{trace.all_instructions() / calls, trace.near_misses / calls,
                               trace.stalls_of_misses() / calls, trace.mispredictions / calls,
                               (trace.stalls() - trace.stalls_of_misses()) / calls};
    };
    cause.findings.push_back(judge::simulation_finding(
        of_call(bases.begin()->second), of_call(heads.begin()->second), row.change.value_or(1)));
  }

  void add_heap_finding(const overhead::Heap& base, const overhead::Heap& head, judge::Cause& cause) const {
    const auto stacks_of =
        head.allocations > base.allocations ? &overhead::Heap::by_count : &overhead::Heap::by_bytes;
    const Stacks& before = base.*stacks_of;
    const Stacks& after = head.*stacks_of;
    const std::optional<judge::Cause> allocating =
        judge::find_cause({before, before.total()}, {after, after.total()}, edits_);
    if (const auto finding =
            judge::heap_finding({base.allocations, base.peak_bytes}, {head.allocations, head.peak_bytes},
                                allocating && after.total() > before.total() ? allocating->function : ""))
      cause.findings.push_back(*finding);
  }

  std::array<const BuiltSide*, 2> sides_;
  std::array<Runnables, 2> runnables_;
  Seconds allowance_;
  std::vector<judge::EditedFunction> edits_;
  std::array<runner::Prober, 2> probers_;
  std::map<std::pair<const runner::PlannedCommand*, std::string>, std::array<Stacks, 2>> command_stacks_;
};

std::vector<Family> families_of(const std::vector<const judge::Row*>& rows) {
  std::vector<Family> families;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const judge::Row* row : rows) {
    // A sample of the host shows only that it waits for the GPU.
    if (cuda_index(row->id) || !row->base || !row->head ||
        (!measure_of(row->metric) && row->metric != "peak_memory"))
      continue;
    const auto [place, is_new] =
        places.try_emplace({judge::family_of(row->id), row->metric}, families.size());
    if (is_new) families.emplace_back();
    families[place->second].push_back(row);
  }
  return families;
}

struct FamilySearch {
  Family rows;
  std::size_t profiled = 0;
  std::optional<judge::Cause> common;  // The cause that every profile has found, without its details.

  // A family that gave no cause at first cannot be profiled.
  [[nodiscard]] bool wants(std::size_t turn) const {
    return turn < rows.size() && (turn == 0 || (profiled > 0 && (!common || profiled < kAgreeingProfiles)));
  }
  void add(const judge::Cause& cause) {
    if (profiled++ == 0) common = {cause.function, cause.file, cause.line, cause.is_edited};
    if (common && !common->is_like(cause)) common.reset();
  }
};

// A verdict stands without its causes, so no failure to find one may end the job.
template <typename Action>
void try_to_explain(const std::string& subject, Action action) {
  try {
    action();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    inform(fmt::format("{} cannot be profiled: {}", subject, error.what()));
  }
}

}  // namespace

judge::Causes find_causes(const BuiltSide& base, const BuiltSide& head,
                          const std::vector<const judge::Row*>& rows, Seconds allowance) {
  std::vector<FamilySearch> families;
  for (Family& family : families_of(rows)) families.push_back({std::move(family)});
  const Stopwatch watch;
  std::optional<CauseFinder> finder;
  if (!families.empty()) try_to_explain("the change", [&] { finder.emplace(base, head, allowance); });
  judge::Causes causes;
  double attempts = 0;
  const auto has_time = [&] { return attempts == 0 || watch.elapsed() * (1 + 1 / attempts) <= allowance; };
  // Every family gets a profile before any gets a second.
  for (std::size_t turn = 0;
       finder && has_time() &&
       std::ranges::any_of(families, [&](const FamilySearch& family) { return family.wants(turn); });
       ++turn) {
    for (FamilySearch& family : families) {
      if (!family.wants(turn)) continue;
      const judge::Row& row = *family.rows[turn];
      const bool is_free = finder->has_own_stacks(row);
      if (!is_free && !has_time()) continue;
      attempts += is_free ? 0 : 1;
      try_to_explain(row.id.label(), [&] {
        const bool is_shown = causes.size() < kMostFlameGraphs;
        std::optional<judge::Cause> cause = finder->explain(family.rows, row, turn == 0 && is_shown);
        if (!cause) return;
        if (!is_shown) cause->flames.clear();
        mask(*cause);
        family.add(causes[row.series()] = std::move(*cause));
      });
    }
  }
  if (!causes.empty())
    inform(
        fmt::format("profiled {} in {}", count_of(causes.size(), "row"), format_duration(watch.elapsed())));
  for (const FamilySearch& family : families) {
    for (const judge::Row* row : family.common ? family.rows : Family())
      causes.try_emplace(row->series(), *family.common);
  }
  return causes;
}

}  // namespace pawl::flows
