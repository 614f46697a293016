#include "regress/judge/judge.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "core/results/case_map.h"
#include "core/results/spellings.h"
#include "core/text/text.h"
#include "regress/judge/case_rows.h"
#include "regress/judge/environment.h"
#include "regress/judge/steps/accepted.h"
#include "regress/judge/steps/explain.h"
#include "regress/judge/steps/known_failures.h"
#include "regress/judge/steps/proved.h"

namespace pawl::judge {
namespace {

using Runs = std::vector<const Run*>;

std::vector<std::string> hardware_of(const std::vector<Run>& runs) {
  std::vector<std::string> names;
  for (const Run& run : runs) add_once(names, run.hardware.name);
  return names;
}

template <typename Predicate>
Runs runs_where(const std::vector<Run>& runs, Predicate wanted) {
  Runs found;
  for (const Run& run : runs) {
    if (wanted(run)) found.push_back(&run);
  }
  return found;
}

// The allowed rate of false alarms is for the whole matrix, and `head` may be only some of its jobs.
std::size_t jobs_sharing_budget(const std::vector<Run>& head) {
  std::size_t jobs = 1;
  for (const Run& run : head) jobs = std::max(jobs, (run.jobs() + head.size() - 1) / head.size());
  return jobs;
}

void drop_repeats(std::vector<std::string>& notes) {
  std::unordered_set<std::string> seen;
  std::erase_if(notes, [&](const std::string& note) { return !seen.insert(note).second; });
}

std::size_t cases_in(const Runs& runs) {
  std::size_t count = 0;
  for (const Run* run : runs) count += run->results.size();
  return count;
}

struct KnownCase {
  std::vector<Observation> base;
  bool is_in_head = false;
};

// `absent` are the results at the base's own commit that the head lacks.
void judge_missing(const std::vector<const CaseResult*>& absent, const Runs& head, CaseMap<KnownCase>& known,
                   const JudgeOptions& options, Verdict& verdict) {
  if (absent.empty()) return;
  std::set<CaseId> any_version;
  for (const Run* run : head) {
    for (const CaseResult& result : run->results) any_version.insert({result.id.name, result.id.params});
  }
  for (const CaseResult* result : absent) {
    const bool selected = std::ranges::any_of(head, [&](const Run* own) { return own->selected(*result); });
    // A case whose version was raised is new, and its old series has not gone missing.
    if (selected && any_version.insert({result->id.name, result->id.params}).second)
      judge_case({head.front()->hardware.name, {}, known[result->id].base}, options, verdict);
  }
}

void judge_hardware(const Runs& base, const Runs& head, const JudgeOptions& options, Verdict& verdict) {
  CaseMap<KnownCase> known(std::max(cases_in(base), cases_in(head)));
  std::vector<std::pair<const CaseResult*, const KnownCase*>> at_base_commit;
  for (const Run* run : base) {
    for (const CaseResult& result : run->results) {
      KnownCase& known_case = known[result.id];
      known_case.base.push_back({run, &result});
      if (run->commit == base.front()->commit) at_base_commit.emplace_back(&result, &known_case);
    }
  }
  if (verdict.rows.empty()) verdict.rows.reserve(cases_in(head));
  for (const Run* run : head) {
    for (const CaseResult& result : run->results) {
      KnownCase& known_case = known[result.id];
      if (!std::exchange(known_case.is_in_head, true))
        judge_case({run->hardware.name, {run, &result}, known_case.base}, options, verdict);
    }
  }
  std::vector<const CaseResult*> absent;
  for (const auto& [result, known_case] : at_base_commit) {
    // Only a command that fails has a case of its own, so that case is not missing when the command works.
    if (!known_case->is_in_head && !is_command_failure(*result)) absent.push_back(result);
  }
  judge_missing(absent, head, known, options, verdict);
  drop_repeats(verdict.notes);
}

void apply_stance(Verdict& verdict, Stance stance) {
  for (Row& row : verdict.rows) {
    const bool is_one_reading = row.is_noisy && !row.is_paired();
    if (row.verdict == RowVerdict::regressed &&
        (stance == Stance::watching || (stance == Stance::measuring && is_one_reading)))
      row.blocks = false;
  }
}

// Whether cases of the base went uncompared because the head ran on other hardware, such as another GPU.
bool has_moved_hardware(const Verdict& verdict, const std::vector<Run>& base, const std::vector<Run>& head) {
  std::set<CaseId> left_behind;
  for (const Run& run : base) {
    if (std::ranges::any_of(head, [&](const Run& own) { return same_hardware(run, own); })) continue;
    for (const CaseResult& result : run.results) left_behind.insert(result.id);
  }
  if (left_behind.empty()) return false;
  const std::vector<std::string> known = hardware_of(base);
  return !verdict.has_baseline || std::ranges::any_of(verdict.rows, [&](const Row& row) {
    return row.verdict == RowVerdict::added && left_behind.contains(row.id) && !contains(known, row.hardware);
  });
}

void add_doubts(Verdict& verdict, const std::vector<Run>& base, const std::vector<Run>& head,
                const JudgeOptions& options) {
  verdict.doubts = options.doubts;
  const bool is_unsharded = std::ranges::all_of(head, [](const Run& run) { return run.jobs() == 1; });
  const bool is_side_by_side = verdict.has_baseline && hardware_of(head).size() == 1;
  if (is_unsharded && verdict.doubts.empty() && !is_side_by_side && has_moved_hardware(verdict, base, head))
    verdict.doubts.push_back(doubt_of_hardware(hardware_of(base), hardware_of(head)));
  doubt_unlike_rows(verdict);
  if (options.stance == Stance::measuring) doubt_unproven_rows(verdict, options.proof_margin, options.budget);
  if (is_unsharded) doubt_lost_cases(verdict);
  settle_doubts(verdict);
  if (options.offer_accept_lines) offer_lines_for_doubts(verdict);
}

Verdict judge_matched(const std::vector<Run>& base, const std::vector<Run>& head,
                      const JudgeOptions& options) {
  const std::vector<std::string> base_hardware = hardware_of(base);
  const std::vector<std::string> head_hardware = hardware_of(head);
  const bool is_across_hardware =
      options.compare_across_hardware && base_hardware.size() == 1 && head_hardware.size() == 1;
  Verdict verdict{.has_baseline = false};
  for (const std::string& hardware : head_hardware) {
    const Runs own = runs_where(head, [&](const Run& run) { return run.hardware.name == hardware; });
    const Runs matching = runs_where(base, [&](const Run& run) {
      return !run.results.empty() && (is_across_hardware || same_hardware(run, *own.front()));
    });
    const std::size_t first_row = verdict.rows.size();
    judge_hardware(matching, own, options, verdict);
    verdict.has_baseline = verdict.has_baseline || !matching.empty();
    if (!matching.empty()) continue;
    if (!base.empty() && !contains(base_hardware, hardware)) {
      verdict.notes.push_back(fmt::format("There is no baseline on {}; the base was measured on {}.",
                                          hardware, join(base_hardware, ", ")));
    }
    if (!options.require_baseline) continue;
    add_once(verdict.notes, "pawl.yml sets require_baseline, so having no baseline fails.");
    for (std::size_t row = first_row; row < verdict.rows.size(); ++row)
      verdict.rows[row].blocks = !verdict.rows[row].ignored;
  }
  if (std::ranges::any_of(head, &Run::interrupted))
    verdict.notes.emplace_back("The head's run was stopped before its end.");
  const std::size_t jobs = jobs_sharing_budget(head);
  apply_failures(verdict, head, options.intermittent, options.rules);
  apply_pairs(verdict, options.pairs,
              {options.rules, options.proof_margin, options.pairs.size() * jobs, &options.likenesses});
  apply_history(verdict, options.history, options.rules, jobs);
  apply_outputs(verdict, head, options.outputs, options.rules);
  apply_stance(verdict, options.stance);
  apply_proved(verdict, options.proved, options.rules);
  for (Row& row : verdict.rows) {
    if (!options.causes.empty() && options.causes.contains(row.series()))
      row.cause = options.causes.at(row.series());
  }
  apply_expectations(verdict, head, options.expectations);
  apply_acceptances(verdict, options.acceptances);
  if (options.offer_accept_lines) offer_accept_lines(verdict);
  if (options.stance != Stance::watching) add_doubts(verdict, base, head, options);
  explain(verdict, base, head);
  return verdict;
}

}  // namespace

Verdict judge_runs(const std::vector<Run>& base, const std::vector<Run>& head, const JudgeOptions& options) {
  // A command that measures again asks each side for a case by one id, so it cannot use such a match.
  const Spellings spellings =
      options.stance == Stance::final_readings ? spellings_of_head(base, head) : Spellings{};
  if (spellings.empty()) return judge_matched(base, head, options);
  return judge_matched(spellings.applied_to(base), head, options);
}

}  // namespace pawl::judge
