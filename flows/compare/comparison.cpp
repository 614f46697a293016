#include "flows/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/results/gpu_hardware.h"
#include "core/text/text.h"
#include "flows/compare/causes.h"
#include "flows/compare/look.h"
#include "flows/compare/output_check.h"
#include "flows/compare/pairing.h"
#include "flows/compare/retries.h"
#include "flows/compare/rounds.h"
#include "flows/compare/runnables.h"
#include "flows/compare/shared_code.h"
#include "regress/judge/environment.h"
#include "regress/report/wording.h"
#include "runner/plan/entries.h"

namespace pawl::flows {
namespace {

constexpr const char* kBuildTag = "whole-build";
constexpr const char* kBaseRemedy =
    "If it needs files that git ignores, name them under 'inputs:' in pawl.yml; if it needs a build, put "
    "that in 'build:'.";

std::vector<Run> parts_of(const Project& project, const BuiltSide& side) {
  return split_by_hardware({side.run()}, project.config.hardware_aliases);
}

std::vector<CaseResult> failures_of(const Run& run) {
  std::vector<CaseResult> failures;
  std::ranges::copy_if(run.results, std::back_inserter(failures),
                       [](const CaseResult& result) { return is_failure(result.status); });
  return failures;
}

// Tries the head's failures again, and returns those that then passed. A failure that is expected, or that
// the base shares, needs no retry.
std::vector<CaseResult> retry_head(const Project& project, BuiltSide& head, const BuiltSide* base,
                                   const CompareRequest& request) {
  const auto needs_retry = [&](const CaseResult& failure) {
    return !expected_of(project.config.expectations, failure.id, head.run().hardware.name)
                .allows(failure.status) &&
           (base == nullptr || !has_same_failure(base->run().results, failure));
  };
  return retry_failures(head.measured, base != nullptr ? &base->measured : nullptr,
                        request.measuring.accuracy, needs_retry);
}

// A shell goes on past a program that fails. The whole command counts as failed if more of its programs fail
// at the head than at the base, and results are lost by that.
void fail_commands_that_lose_cases(const BuiltSide& base, BuiltSide& head) {
  std::map<std::string, std::ptrdiff_t> new_failures;
  for (const auto& [side, sign] : {std::pair<const BuiltSide*, int>{&head, 1}, {&base, -1}}) {
    const std::vector<runner::CommandReport>& reports = side->measured.execution.commands;
    for (std::size_t index = 0; index < reports.size(); ++index)
      new_failures[side->measured.plan.commands[index].name] +=
          sign * static_cast<std::ptrdiff_t>(reports[index].failed_programs);
  }
  std::set<CaseId> present;
  for (const CaseResult& result : head.run().results) present.insert(result.id);
  const auto fail = [&](const std::string& entry, const std::string& effect) {
    if (new_failures[entry] > 0 && present.insert({entry}).second) {
      head.run().results.push_back({{entry},
                                    Status::failed,
                                    "a program in the command failed, and " + effect,
                                    entry,
                                    {kWholeCommandTag}});
    }
  };
  for (const CaseResult& result : base.run().results) {
    if (result.status == Status::ok && !present.contains(result.id))
      fail(result.suite, result.id.label() + " was not printed");
  }
  for (const auto& [entry, files] : head.measured.files) {
    for (const fs::path& file : base.measured.written) {
      if (files.contains(file) && !head.measured.written.contains(file))
        fail(entry, fmt::format("it read an earlier run's {}", file.string()));
    }
  }
}

class SideComparer {
 public:
  SideComparer(const Project& project, BaseSide& base, BuiltSide& head, const CompareRequest& request)
      : project_(project),
        base_(base),
        head_(head),
        request_(request),
        result_{.judging = request.judging, .notes = base.notes} {
    result_.judging.stance = judge::Stance::measuring;
    // Both sides were built here and now, so only the change itself can have made their toolchains differ.
    result_.judging.ignore_environment = true;
  }

  Comparison compare() && {
    if (!base_.built) {
      weigh_base_failure(build_failure(base_.problem), base_.own_entries.has_value(), "cannot be built");
      return without_base();
    }
    BuiltSide& base = *base_.built;
    if (std::optional<judge::Doubt> shared = find_shared_code(project_, base, head_)) {
      result_.judging.doubts.push_back(std::move(*shared));
      return without_base();
    }
    note_built_in_cases();
    KnownFailures known{failures_of(base.run()), failures_of(head_.run())};
    const std::vector<CaseResult> intermittent = retry_head(project_, head_, &base, request_);
    retry_base();
    for (const CaseResult& failure : intermittent)
      result_.judging.intermittent.push_back({failure, fails_at_base_too(failure)});
    fail_commands_that_lose_cases(base, head_);
    for (const CaseResult& failure : hindering_failures(base, head_.run()))
      weigh_base_failure(failure, is_own_entry(project_, base_, failure.suite),
                         fmt::format("cannot run '{}'", failure.id.label()));

    note_packages();
    result_.judging.outputs = check_outputs(base, head_, request_.measuring.accuracy);
    result_.base = parts_of(project_, base);
    result_.head = parts_of(project_, head_);
    pair_rows(std::move(known));
    explain();
    return std::move(result_);
  }

 private:
  void pair_rows(KnownFailures known) {
    const Run& run = head_.run();
    result_.judging.budget.shards = run.shard ? run.shard->count : 1;
    std::mt19937_64 random = random_for(request_.measuring);
    judge::Verdict first = result_.verdict();
    Look look(project_, *base_.built, head_);
    if (project_.config.look) result_.judging.likenesses = look.find_likenesses(first.rows);
    std::vector<Pairing> paired = pairings(std::move(first));
    for (const Pairing& pairing : paired) {
      for (const judge::Row& row : pairing.rows)
        result_.judging.pairs[row.series()].is_of_new_entry =
            !base_.has_dropped_entry && !is_own_entry(project_, base_, row.suite);
    }
    const TimeBudget budget{project_.budget, project_.config.case_budget,
                            project_.config.harness_case_budget};
    take_rounds(paired, known, budget, run.jobs(), random, result_.judging);
    if (result_.judging.likenesses.empty()) return;

    // A slowdown that was put down to code placement may come from a rare path or from other data, so those
    // cases get a second look.
    std::vector<judge::Row> excused = result_.verdict().rows;
    std::erase_if(excused,
                  [](const judge::Row& row) { return !judge::is_placement(row) || row.metric != "time"; });
    const std::set<CaseId> differing = look.find_hidden_differences(excused);
    for (const CaseId& id : differing) result_.judging.likenesses.erase(id);
    std::erase_if(paired,
                  [&](const Pairing& pairing) { return !differing.contains(pairing.rows.front().id); });
    if (!paired.empty()) take_rounds(paired, std::move(known), budget, run.jobs(), random, result_.judging);
  }

  void explain() {
    // Explaining may add a third to the job, and the last profile may run over.
    constexpr double kShareOfJob = 0.25;
    if (request_.explained == Explained::none) return;
    const judge::Verdict verdict = result_.verdict();
    report::RowList rows = report::worst_first(verdict);
    std::erase_if(rows, [&](const judge::Row* row) {
      const bool has_moved =
          row->verdict == judge::RowVerdict::regressed ||
          (row->verdict == judge::RowVerdict::improved && request_.explained == Explained::changes);
      return !has_moved || row->ignored || (request_.wanted && !request_.wanted(*row)) ||
             (row->evidence != judge::Evidence::paired && row->evidence != judge::Evidence::exact);
    });
    result_.judging.causes =
        find_causes(*base_.built, head_, rows, kShareOfJob * project_.since_opened.elapsed());
  }

  Comparison without_base() {
    for (CaseResult& failure : retry_head(project_, head_, nullptr, request_))
      result_.judging.intermittent.push_back({std::move(failure)});
    result_.head = parts_of(project_, head_);
    return std::move(result_);
  }

  void note_built_in_cases() {
    const std::vector<runner::PlannedCase>& cases = base_.built->measured.plan.cases;
    const auto is_foreign = [](const runner::PlannedCase& planned) {
      return planned.catalog->command.arguments.front().starts_with(runner::builtin_worker().string());
    };
    if (std::ranges::any_of(cases, is_foreign))
      result_.notes.emplace_back(
          "The built-in benchmarks are this pawl's own on both sides, so they show the machine and not the "
          "change.");
  }

  // The judge names the packages that the benchmarks load on both sides, as those are in the toolchain.
  void note_packages() {
    constexpr std::size_t kLongestNote = 1000;
    TextMap before = runner::PythonPrefix(base_.built->measured.root).packages();
    TextMap after = runner::PythonPrefix(head_.measured.root).packages();
    if (before.empty() || after.empty()) return;
    for (const auto& [name, version] : before) after.emplace(name, "none");
    for (const auto& [name, version] : after) before.emplace(name, "none");
    const std::size_t dropped = std::erase_if(after, [&](const auto& package) {
      return before.at(package.first) != package.second &&
             base_.built->run().toolchain.contains(package.first) &&
             head_.run().toolchain.contains(package.first);
    });
    if (const std::string change = judge::toolchain_change({.toolchain = before}, {.toolchain = after});
        !change.empty())
      result_.notes.push_back(fmt::format("{} that differ: {}.", dropped > 0 ? "Other packages" : "Packages",
                                          shorten(change, kLongestNote)));
  }

  void retry_base() {
    std::set<CaseId> hindering;
    for (const CaseResult& failure : hindering_failures(*base_.built, head_.run())) {
      if (is_own_entry(project_, base_, failure.suite)) hindering.insert(failure.id);
    }
    passing_base_failures_ =
        retry_failures(base_.built->measured, &head_.measured, request_.measuring.accuracy,
                       [&](const CaseResult& failure) { return hindering.contains(failure.id); });
  }

  [[nodiscard]] bool fails_at_base_too(const CaseResult& failure) const {
    const std::vector<Runnable> runnables = Runnables(base_.built->measured).of_result(failure);
    return has_same_failure(passing_base_failures_, failure) ||
           std::ranges::any_of(runnables, [&](const Runnable& runnable) {
             return base_fails_too(
                 runnable.reading(request_.measuring.accuracy, hang_limit_for(runnable.duration)), failure, 1,
                 project_.config.case_budget);
           });
  }

  // A failure of the base leaves a doubt, unless the change adds those benchmarks or repairs them.
  void weigh_base_failure(const CaseResult& failure, bool is_its_own, const std::string& what) {
    constexpr std::size_t kMostDoubts = 5;
    const std::string text =
        fmt::format("The base {} {}: {}.", short_commit(base_.commit), what, failure.reason);
    if (!is_its_own) {
      if (is_command_failure(failure))
        result_.notes.push_back(fmt::format(
            "{} {}", base_.own_entries ? "This change adds benchmarks." : "This change adopts pawl.", text));
    } else if (request_.failed_in_own_job && request_.failed_in_own_job(failure)) {
      result_.notes.push_back("This change repairs a base whose own job failed too. " + text);
    } else if (result_.judging.doubts.size() < kMostDoubts) {
      result_.judging.doubts.push_back({DoubtKind::base, text, kBaseRemedy});
    }
  }

  // Groups the rows that need rounds, so that rows which one run gives share a pairing.
  [[nodiscard]] std::vector<Pairing> pairings(judge::Verdict first) const {
    const Runnables in_base(base_.built->measured);
    const Runnables in_head(head_.measured);
    const bool may_steady_allocator = project_.config.steady_allocator && !runner::is_allocator_set_by_user();
    std::vector<Pairing> all;
    std::map<std::tuple<const void*, const void*, RoundKind>, std::size_t> places;
    // A command that hung has already failed the verdict. It gets no rounds, as each would wait for it again.
    std::set<std::string> hung;
    for (const CaseResult& result : head_.run().results) {
      const auto blocks = [&](const judge::Row& row) { return row.blocks && row.id == result.id; };
      if (is_command_failure(result) && result.status == Status::timeout &&
          std::ranges::any_of(first.rows, blocks))
        hung.insert(result.suite);
    }
    for (judge::Row& row : first.rows) {
      const judge::Scrutiny scrutiny = judge::scrutiny_of(row, row.policy(project_.config.rules));
      if (scrutiny == judge::Scrutiny::none || hung.contains(row.suite) ||
          (request_.wanted && !request_.wanted(row)))
        continue;
      const std::optional<Runnable> head = in_head.of_metric(row.id, row.metric);
      const std::optional<Runnable> base = in_base.of_metric(row.id, row.metric);
      if (!head || !base) continue;
      const RoundKind kind = round_kind_of(row, scrutiny, *base, *head);
      const auto [place, is_new] = places.try_emplace({base->identity(), head->identity(), kind}, all.size());
      if (is_new)
        all.push_back(pairing_of(row, kind, {base_.built->run(), *base}, {head_.run(), *head},
                                 request_.measuring.accuracy));
      if (!may_steady_allocator) all[place->second].take_steady_round = nullptr;
      all[place->second].rows.push_back(std::move(row));
    }
    return all;
  }

  const Project& project_;
  BaseSide& base_;
  BuiltSide& head_;
  const CompareRequest& request_;
  Comparison result_;
  std::vector<CaseResult> passing_base_failures_;
};

}  // namespace

judge::Verdict Comparison::verdict() const {
  judge::Verdict judged = judge::judge_runs(base, head, judging);
  judged.notes.insert(judged.notes.begin(), notes.begin(), notes.end());
  return judged;
}

Comparison compare_sides(const Project& project, BaseSide& base, BuiltSide& head,
                         const CompareRequest& request) {
  return SideComparer(project, base, head, request).compare();
}

Comparison compare_with_stored(const Project& project, std::vector<Run> stored, BuiltSide& head,
                               const CompareRequest& request) {
  Comparison comparison{.base = std::move(stored), .judging = request.judging};
  // Retries are worth their time only with a stored base, whose history may excuse a failure that comes and
  // goes.
  if (!comparison.base.empty()) {
    for (CaseResult& failure : retry_head(project, head, nullptr, request))
      comparison.judging.intermittent.push_back({std::move(failure)});
  }
  comparison.head = parts_of(project, head);
  return comparison;
}

CaseResult build_failure(const std::string& reason) {
  return {{"build"}, Status::failed, reason, "", {kWholeCommandTag, kBuildTag}};
}

bool is_build_failure(const CaseResult& result) { return contains(result.tags, kBuildTag); }

std::mt19937_64 random_for(const MeasureOptions& options) {
  return std::mt19937_64(options.seed.value_or(std::random_device{}()));
}

}  // namespace pawl::flows
