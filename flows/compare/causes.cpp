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

  // `with_findings` asks for the allocations and the simulation too.
  [[nodiscard]] std::optional<judge::Cause> explain(const Family& family, const judge::Row& row,
                                                    bool with_findings) {
    const std::optional<Runnable> base = runnables_[kBase].of_metric(row.id, row.metric);
    const std::optional<Runnable> head = runnables_[kHead].of_metric(row.id, row.metric);
    if (!base || !head || (base->planned == nullptr) != (head->planned == nullptr)) return std::nullopt;
    const Stacks* before = counted_stacks(*sides_[kBase], row);
    const Stacks* after = counted_stacks(*sides_[kHead], row);
    // Callgrind sees only the interpreter of a Python case.
    const bool is_python_count =
        row.metric == "instructions" && head->planned != nullptr && head->planned->catalog->traces_itself;
    if (before != nullptr && after != nullptr && !is_python_count)
      return cause_in({*before, *row.base}, {*after, *row.head});
    if (head->planned == nullptr)
      return row.metric == "time" ? explain_command(family, row, {*base, *head}) : std::nullopt;
    if (row.metric == "time" || is_python_count) return explain_time(row, {*base, *head}, with_findings);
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
    std::array<Stacks, 2> stacks;
    for (const runner::PairSide side : {kBase, kHead}) {
      stacks[side] =
          probers_[side]
              .probe(both[side].command_with(hang_limit_for(both[side].duration)), filter, sampling_time(row))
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
};

std::vector<Family> families_of(const std::vector<const judge::Row*>& rows) {
  std::vector<Family> families;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const judge::Row* row : rows) {
    // A sample of the host shows only that it waits for the GPU.
    if (cuda_index(row->id) || !row->base || !row->head) continue;
    const auto [place, is_new] =
        places.try_emplace({judge::family_of(row->id), row->metric}, families.size());
    if (is_new) families.emplace_back();
    families[place->second].push_back(row);
  }
  return families;
}

// Returns the cause that all of the family's profiles found, if they found one.
const judge::Cause* common_cause(const Family& family, const judge::Causes& causes) {
  const judge::Cause* common = nullptr;
  for (const judge::Row* row : family) {
    const auto found = causes.find(row->series());
    if (found == causes.end()) continue;
    if (common != nullptr && !common->is_like(found->second)) return nullptr;
    if (common == nullptr) common = &found->second;
  }
  return common;
}

}  // namespace

judge::Causes find_causes(const BuiltSide& base, const BuiltSide& head,
                          const std::vector<const judge::Row*>& rows, Seconds allowance) {
  const std::vector<Family> families = families_of(rows);
  if (families.empty()) return {};
  const Stopwatch watch;
  CauseFinder finder(base, head, allowance);
  judge::Causes causes;
  std::size_t profiled = 0;
  // Every family gets a profile before any gets a second.
  for (std::size_t turn = 0; turn < rows.size(); ++turn) {
    for (const Family& family : families) {
      if (turn >= family.size() || (turn >= kAgreeingProfiles && common_cause(family, causes) != nullptr))
        continue;
      // A family with no cause by now cannot be profiled.
      if (turn > 0 && !causes.contains(family.front()->series())) continue;
      if (profiled > 0 && watch.elapsed() * (1 + 1 / static_cast<double>(profiled)) > allowance) break;
      const judge::Row& row = *family[turn];
      try {
        std::optional<judge::Cause> cause =
            finder.explain(family, row, turn == 0 && profiled < kMostFlameGraphs);
        if (!cause) continue;
        if (++profiled > kMostFlameGraphs) cause->flames.clear();
        mask(causes[row.series()] = std::move(*cause));
      } catch (const runner::CaseEnded& ending) {
        inform(fmt::format("{} cannot be profiled: {}", row.id.label(), ending.what()));
      } catch (const InputError& malformed) {
        inform(fmt::format("{} cannot be profiled: {}", row.id.label(), malformed.what()));
      }
    }
  }
  for (const Family& family : families) {
    const judge::Cause* common = common_cause(family, causes);
    for (const judge::Row* row : common == nullptr ? Family() : family)
      causes.try_emplace(row->series(),
                         judge::Cause{common->function, common->file, common->line, common->is_edited});
  }
  if (profiled > 0)
    inform(fmt::format("profiled {} in {}", count_of(profiled, "row"), format_duration(watch.elapsed())));
  return causes;
}

}  // namespace pawl::flows
