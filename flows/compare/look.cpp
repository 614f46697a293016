#include "flows/compare/look.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <set>

#include "core/io/log.h"
#include "core/results/gpu_hardware.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "flows/compare/runnables.h"
#include "runner/adapters/adapter.h"
#include "runner/measure/trace_cases.h"
#include "runner/measure/worker.h"

namespace pawl::flows {
namespace {

constexpr int kManyIterations = 100;

Seconds iteration_of(const judge::Row& row) {
  return Seconds(std::max(*row.base, *row.head) * conversion_factor(row.unit, "s").value_or(1));
}

// Tracing a slow case would take longer than timing it.
bool is_worth_tracing(const judge::Row& row, const Runnable& runnable) {
  const runner::Catalog& catalog = *runnable.planned->catalog;
  if (cuda_index(row.id) || (catalog.adapter && runner::tracing_adapter_of(catalog) == nullptr)) return false;
  if (catalog.traces_itself) return iteration_of(row) <= runner::kSlowestTracedByWorker;
  // The limit is lower for an adapter, as its set-up runs under Valgrind too.
  return iteration_of(row) <= Seconds(0.02) && runnable.duration <= Seconds(catalog.adapter ? 0.5 : 2);
}

// An added or deleted file can change a case without being logged, as a program may ask whether a file exists
// without opening it.
bool adds_or_deletes_files(const Project& project, const BuiltSide& base, const BuiltSide& head) {
  const ChangedFiles changed = project.repository->changes(
      base.commit, head.worktree && project.repository->resolve("HEAD") != head.commit
                       ? std::optional(head.commit)
                       : std::nullopt);
  const fs::path top = project.top_of(head.measured.root);
  const auto matters = [](const std::string& file) {
    return !any_glob_matches({"*.md", "*.rst", "*.adoc", "*.png", "*.svg", "*readme*", "*license*", "doc/*",
                              "docs/*", ".github/*"},
                             lower(file));
  };
  return std::ranges::any_of(changed.added, matters) ||
         std::ranges::any_of(changed.edited, [&](const std::string& file) {
           return matters(file) && !fs::exists(top / file);
         });
}

}  // namespace

Look::Look(const Project& project, const BuiltSide& base, const BuiltSide& head)
    : project_(project),
      base_(base),
      head_(head),
      base_folders_(project, base.measured.root),
      head_folders_(project, head.measured.root) {}

judge::Likenesses Look::find_likenesses(const std::vector<judge::Row>& rows) {
  // The entries with an exact value that changed, which proves that they differ.
  std::set<std::string> moved;
  for (const judge::Row& row : rows) {
    if (row.evidence == judge::Evidence::exact && row.verdict != judge::RowVerdict::unchanged && row.base &&
        row.head)
      moved.insert(row.suite);
  }
  const judge::Likeness of_same_files = adds_or_deletes_files(project_, base_, head_)
                                            ? judge::Likeness::same_code
                                            : judge::Likeness::same_files;
  judge::Likenesses found;
  std::vector<const judge::Row*> to_trace;
  for (const judge::Row& row : rows) {
    if (!row.base || !row.head || row.ignored) continue;
    if (changes_of(row.suite).are_none()) {
      if (!moved.contains(row.suite)) found[row.id] = of_same_files;
    } else if (row.metric == "time") {
      to_trace.push_back(&row);
    }
  }
  // A case that two entries measure counts as the same only if the files of both entries are.
  for (const judge::Row& row : rows) {
    if (row.base && row.head && !changes_of(row.suite).are_none()) found.erase(row.id);
  }
  found.merge(trace_and_compare(to_trace, Depth::first));
  return found;
}

std::set<CaseId> Look::find_hidden_differences(const std::vector<judge::Row>& rows) {
  std::vector<const judge::Row*> to_trace;
  for (const judge::Row& row : rows) {
    if (!changes_of(row.suite).are_none()) to_trace.push_back(&row);
  }
  const judge::Likenesses found = trace_and_compare(to_trace, Depth::second);
  std::set<CaseId> differing;
  for (const judge::Row* row : to_trace) {
    if (!found.contains(row->id)) differing.insert(row->id);
  }
  return differing;
}

const FileChanges& Look::changes_of(const std::string& entry) {
  auto found = changes_.find(entry);
  if (found == changes_.end())
    found = changes_.emplace(entry, find_file_changes(project_, base_, head_, entry)).first;
  return found->second;
}

judge::Likenesses Look::trace_and_compare(const std::vector<const judge::Row*>& rows, Depth depth) {
  const Seconds time_for_each(depth == Depth::first ? 0.001 : 0.2);
  struct Group {
    std::vector<const runner::PlannedCase*> base;
    std::vector<const runner::PlannedCase*> head;
  };
  const Runnables in_base(base_.measured);
  const Runnables in_head(head_.measured);
  std::map<std::tuple<std::string, const runner::Catalog*, int>, Group> groups;
  std::size_t count = 0;
  std::size_t already_traced = 0;
  judge::Likenesses found;
  for (const judge::Row* row : rows) {
    const std::optional<Runnable> base = in_base.of_metric(row->id, row->metric);
    const std::optional<Runnable> head = in_head.of_metric(row->id, row->metric);
    if (!base || !head || base->planned == nullptr || head->planned == nullptr ||
        !is_worth_tracing(*row, *head))
      continue;
    const FileChanges& changes = changes_of(row->suite);
    const bool can_see_all =
        head->planned->catalog->traces_itself
            ? changes.native.empty()
            : !changes.has_python && std::ranges::none_of(changes.native, [](const auto& file) {
                return file.second.has_unseen_change;
              });
    if (changes.has_other || !can_see_all) continue;
    if (head->planned->catalog->forks) {
      if (!head->code.empty() && head->code == base->code) found[row->id] = judge::Likeness::same_code;
      ++already_traced;
      continue;
    }
    Group& group = groups[{row->suite, head->planned->catalog.get(),
                           kManyIterations * iteration_of(*row) <= time_for_each ? kManyIterations : 1}];
    group.base.push_back(base->planned);
    group.head.push_back(head->planned);
    ++count;
  }
  if (count + already_traced == 0) return {};

  const Stopwatch watch;
  inform(fmt::format("looking at the code of {}", count_of(count + already_traced, "case")));
  for (const auto& [key, group] : groups) {
    const overhead::TraceRequest request{std::get<2>(key), depth == Depth::second};
    // Nothing is timed meanwhile, so the sides may run at once.
    auto in_background = std::async(std::launch::async, runner::trace_cases, std::cref(group.base), request);
    const overhead::Traces heads = runner::trace_cases(group.head, request);
    for (const auto& [id, base] : in_background.get()) {
      const judge::Likeness likeness =
          heads.contains(id) ? likeness_of(base, heads.at(id), changes_of(std::get<0>(key)), depth)
                             : judge::Likeness::unknown;
      if (likeness != judge::Likeness::unknown) found[id] = likeness;
    }
  }
  inform(fmt::format("{} of them run the same code on both sides ({})", found.size(),
                     format_duration(watch.elapsed())));
  return found;
}

judge::Likeness Look::likeness_of(const overhead::Trace& base, const overhead::Trace& head,
                                  const FileChanges& changes, Depth depth) const {
  // The cost of malloc and memcpy depends on the heap's history, so unchanged libraries may move a little.
  constexpr double kLibrarySlack = 0.005;
  constexpr double kLeastLibrarySlack = 200;
  // Nameless code may be only this share of a case. That admits the linker's stubs, but not generated code,
  // which would be most of a case.
  constexpr double kMostNameless = 0.05;
  // A changed set-up may build other data, on which the same code stalls for longer.
  constexpr double kStallSlack = 0.02;
  if (base.is_opaque || head.is_opaque) return judge::Likeness::unknown;
  if (!base.digest.empty() || !head.digest.empty())
    return base.digest == head.digest ? judge::Likeness::same_code : judge::Likeness::unknown;

  std::map<std::pair<fs::path, std::string>, double> differences;
  double total = 0;
  double nameless = 0;
  for (const overhead::Trace* trace : {&base, &head}) {
    for (const auto& [function, instructions] : trace->instructions) {
      const auto cost = static_cast<double>(instructions);
      const fs::path place = (trace == &base ? base_folders_ : head_folders_).place_of(function.first);
      const bool has_name = !function.second.starts_with("0x");
      differences[{place, has_name ? function.second : ""}] += trace == &base ? -cost : cost;
      total += cost / 2;
      if (!has_name && (place == "???" || changes.native.contains(place))) nameless += cost / 2;
    }
  }
  double moved_in_libraries = 0;
  for (const auto& [function, difference] : differences) {
    const auto file = changes.native.find(function.first);
    if (file == changes.native.end()) {
      moved_in_libraries += std::abs(difference);
      continue;
    }
    const std::string& name = function.second;
    if (difference != 0 || (!name.empty() && !file->second.same_functions.contains(name)))
      return judge::Likeness::unknown;
    // A trace of one call shows no rare path, so none of its functions may be able to call changed code.
    if (depth == Depth::second && head.calls == 1 && file->second.leading_to_changes.contains(name))
      return judge::Likeness::unknown;
  }
  if (head.stalls() - base.stalls() > kStallSlack * (total + base.stalls())) return judge::Likeness::unknown;
  if (total == 0 || nameless > kMostNameless * total ||
      moved_in_libraries > std::max(kLeastLibrarySlack, kLibrarySlack * total))
    return judge::Likeness::unknown;
  const bool has_other_data =
      std::ranges::any_of(changes.native, [](const auto& file) { return file.second.has_other_data; });
  return has_other_data ? judge::Likeness::same_code : judge::Likeness::same_code_and_data;
}

}  // namespace pawl::flows
