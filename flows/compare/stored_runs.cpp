#include "flows/compare/stored_runs.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "core/io/files.h"
#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/results/gpu_hardware.h"
#include "core/text/text.h"
#include "flows/compare/baseline.h"
#include "flows/compare/comparison.h"
#include "flows/compare/own_edits.h"
#include "flows/project/run_finder.h"
#include "regress/judge/environment.h"
#include "regress/judge/row.h"
#include "regress/judge/shards/missing_shards.h"
#include "regress/judge/steps/config_changes.h"
#include "regress/judge/steps/expected_csv.h"
#include "regress/report/verdict_file.h"
#include "runner/formats/expected_update.h"
#include "runner/formats/formats.h"
#include "runner/formats/readers/pytorch_csv.h"

namespace pawl::flows {
namespace {

// A side as the command line names it. A file is read only once, as it may be a pipe.
struct NamedSide {
  std::string word;
  bool is_file;
  std::optional<std::string> text;

  explicit NamedSide(const std::string& name) : word(name), is_file(RunFinder::is_file(name)) {
    if (is_file && !fs::is_directory(name)) text = read_text(name);
  }

  // A file with several commits stands for its last. The call uses up `text`.
  [[nodiscard]] std::vector<Run> take_runs(RunFinder& finder) {
    if (!is_file) return finder.representative(finder.stored(word));
    std::vector<Run> found =
        text ? finder.with_aliases(runner::read_some_runs(std::move(*text), word)) : finder.find(word);
    std::reverse(found.begin(), found.end());
    const std::string commit = found.front().commit;
    std::erase_if(found, [&](const Run& run) { return run.commit != commit; });
    return found;
  }

  [[nodiscard]] std::vector<Run> take_runs_of_head(RunFinder& finder) {
    return is_file ? take_runs(finder) : finder.representative_of_head(finder.stored(word));
  }

  [[nodiscard]] judge::SideName side(const Run& run) const {
    return {run.commit, run.commit.starts_with(word) ? run.branch : word};
  }
};

// Returns the head's commit, or nothing if it is checked out. There a line of pawl-accepted.yml counts before
// it is committed, as an edit of pawl.yml does.
std::optional<std::string> commit_unless_checked_out(const Project& project, const Run& head) {
  return project.resolve("HEAD") == head.commit ? std::nullopt : std::optional(head.commit);
}

// Returns a row for each job that `head` lacks. Shards that all ran on one hardware are marked as unsharded,
// so that the judge reports a case which none of them has as missing.
std::vector<judge::Row> join_shards(RunFinder& finder, std::vector<Run>& head) {
  if (std::ranges::all_of(head, [](const Run& run) { return run.jobs() == 1; })) return {};
  const std::optional<std::string>& hardware = finder.hardware();
  // The other shards may have run on hardware that the filter leaves out, so all the commit's runs are
  // loaded.
  const std::vector<Run> stored =
      hardware && !head.front().dirty
          ? finder.representative(finder.store().runs_of(finder.project_name(), head.front().commit, {}))
          : head;
  std::vector<const Run*> runs;
  runs.reserve(stored.size());
  // A job stores a second run for its GPU, which must not count as another job.
  for (const Run& run : stored) {
    if (whole_run_id(run) == run.id) runs.push_back(&run);
  }
  const auto is_of_base = [](const Run* run) {
    return run->shard && run->shard->plan == judge::kShardOfBase;
  };
  if (!std::ranges::all_of(runs, is_of_base)) std::erase_if(runs, is_of_base);

  const judge::MissingShards missing =
      judge::find_missing_shards(runs, std::nullopt, judge::Repeats::any_whole_one_counts);
  std::vector<judge::Row> absent = hardware ? std::vector<judge::Row>{} : missing.absent_machines;
  std::set<std::string> joined;
  for (const judge::MachineShards& shards : missing.machines) {
    const auto is_wanted = [&](const Run* job) {
      return !hardware || job->hardware.name == *hardware ||
             std::ranges::any_of(head, [&](const Run& run) { return whole_run_id(run) == job->id; });
    };
    if (std::ranges::any_of(shards.jobs, is_wanted))
      absent.insert(absent.end(), shards.absent.begin(), shards.absent.end());
    if (!shards.has_one_hardware()) continue;
    for (const Run* job : shards.jobs) joined.insert(job->id);
  }
  for (Run& run : head) {
    if (joined.contains(whole_run_id(run))) run.shard.reset();
  }
  return absent;
}

bool has_benchmarks_at(const Project& project, const std::string& commit) {
  const std::optional<Config> config = project.config_at(commit);
  return config && !config->benchmarks.empty();
}

// Samples may be pruned, so a stored run is judged by their margin, which stays.
std::vector<Run> without_samples(std::vector<Run> runs) {
  for (Run& run : runs) {
    for (CaseResult& result : run.results) {
      for (auto& [name, metric] : result.metrics) {
        metric.margin = margin_of(metric);
        metric.samples.clear();
      }
    }
  }
  return runs;
}

judge::Verdict judge_stored(const Project& project, RunFinder& finder, Base base, StoredBaseline stored,
                            const std::vector<Run>& head, judge::JudgeOptions options) {
  options.history = std::move(stored.history);
  options.offer_accept_lines = true;
  Comparison comparison{without_samples(std::move(stored.runs)), without_samples(head), std::move(options)};
  const std::optional<judge::SideName> proved = add_proofs(finder, head, comparison);
  if (proved) base.commit = proved->commit;
  if (!proved) comparison.notes = std::move(stored.notes);
  if (!proved && base.commit &&
      (stored.moved_to || (comparison.base.empty() && has_benchmarks_at(project, *base.commit)))) {
    comparison.judging.doubts.push_back(
        {DoubtKind::base,
         fmt::format("The base {} has no stored run on {}.", short_commit(*base.commit),
                     stored.moved_to.value_or(head.front().hardware.name)),
         std::string("Measure it with `pawl run`, or use `pawl ci`, which builds it.") +
             (stored.moved_to ? " If the history is of this machine, join the two in 'hardware_aliases'."
                              : "")});
  }
  // If an ancestor stands in for the base, the regressions accepted since that ancestor are part of the
  // measured change.
  const std::optional<std::string> compared =
      proved || comparison.base.empty() ? base.commit : comparison.base.front().commit;
  const std::optional<std::string> head_commit = commit_unless_checked_out(project, head.front());
  comparison.judging.acceptances = acceptances_between(project, compared, head_commit);

  judge::Verdict verdict = comparison.verdict();
  judge::add_recent_values(verdict, comparison.judging.history.series);
  if (proved || !comparison.base.empty()) verdict.base = {*compared, base.branch};
  if (!proved && base.commit) note_stand_ins(project, *base.commit, comparison.base, verdict);
  describe_change(project, base, head.front(), head_commit, verdict);
  return verdict;
}

void rewrite(const std::string& file, const std::string& text, const std::map<std::size_t, double>& values) {
  if (file == "-" || !fs::is_regular_file(file))
    throw InputError("--update",
                     fmt::format("'{}' cannot be rewritten; name the expected file itself", file));
  const std::string bytes = read_bytes(file);
  if (decode_text(bytes) != text) throw InputError(file, "it changed while it was being compared; try again");
  write_file(file, runner::with_expected_values(bytes, file, values));
}

// Judges a run by expected_results.csv, whose decoded content is `text`. With `update`, each row that is
// outside its margin gets its new result written to the file, and no longer blocks.
judge::Verdict compare_with_expected(const std::string& file, const std::string& text,
                                     const std::vector<Run>& head, const judge::JudgeOptions& options,
                                     bool update) {
  std::vector<std::string> hardware;
  for (const Run& run : head) add_once(hardware, run.hardware.name);
  if (hardware.size() > 1) {
    throw InputError(
        file, fmt::format("it has one value a row, but the results are from {}; choose one with --hardware",
                          join(hardware, ", ")));
  }
  const std::vector<ExpectedResult> expected = runner::read_expected_results(text, file);
  judge::Verdict verdict = judge::judge_expected(expected, head, options);
  std::map<std::size_t, double> moved;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    judge::Row& row = verdict.rows[index];
    if (row.verdict != judge::RowVerdict::regressed && row.verdict != judge::RowVerdict::improved) continue;
    moved[index] = *row.head;
    if (update) row.blocks = false;
    judge::add_note(
        row, fmt::format("{} {}", update ? "updated" : "outside the margin of", expected[index].place));
  }
  if (update && !moved.empty()) rewrite(file, text, moved);
  if (update) {
    inform(fmt::format("updated {} of {}", count_of(moved.size(), "row"), file));
  } else if (!moved.empty()) {
    verdict.notes.push_back(fmt::format(
        "To lock in a win, or to accept an intended regression, add --update and commit {}.", file));
  }
  return verdict;
}

}  // namespace

std::optional<judge::SideName> add_proofs(RunFinder& finder, const std::vector<Run>& head,
                                          Comparison& comparison) {
  std::vector<std::string> ids;
  for (const Run& run : head) add_once(ids, whole_run_id(run));
  std::optional<judge::SideName> base;
  std::set<std::pair<std::string, CaseId>> proved_cases;
  for (std::string& document : finder.store().verdicts_of(finder.project_name(), ids)) {
    judge::Verdict proof =
        report::read_verdict_file(JsonValue::parse(std::move(document), "the stored verdict"));
    if (base && base->commit != proof.base.commit) continue;
    std::erase_if(proof.rows, [&](const judge::Row& row) {
      return proved_cases.contains({row.hardware, row.id});
    });
    if (base && proof.rows.empty()) continue;
    base = proof.base;
    for (judge::Row& row : proof.rows) {
      proved_cases.emplace(row.hardware, row.id);
      comparison.judging.proved.push_back(std::move(row));
    }
    comparison.judging.doubts.insert(comparison.judging.doubts.end(), proof.doubts.begin(),
                                     proof.doubts.end());
    for (const std::string& note : proof.notes) add_once(comparison.notes, note);
  }
  return base;
}

std::vector<Acceptance> acceptances_of_stored(const Project& project, const Run& base, const Run& head) {
  return acceptances_between(project, base.commit, commit_unless_checked_out(project, head));
}

judge::Verdict compare_stored(const Project& project, const std::vector<Run>& base,
                              const std::vector<Run>& head, judge::JudgeOptions options) {
  const Run& run = head.front();
  options.compare_across_hardware = true;
  options.acceptances = acceptances_of_stored(project, base.front(), run);
  judge::Verdict verdict = judge::judge_runs(base, head, options);
  verdict.base = {base.front().commit, base.front().branch};
  verdict.head = {run.commit, run.branch};
  return verdict;
}

judge::Verdict compare(const Project& project, const std::string& base, const std::string& head,
                       const std::optional<std::string>& hardware, judge::JudgeOptions options, bool update) {
  RunFinder finder(project, hardware);
  NamedSide base_side(base);
  if (base_side.text && runner::holds_expected_results(*base_side.text)) {
    NamedSide results(head);
    std::vector<Run> runs = results.take_runs_of_head(finder);
    keep_hardware(runs, finder.hardware(), head, [](const Run& run) { return run.hardware.name; });
    judge::Verdict verdict = compare_with_expected(base, *base_side.text, runs, options, update);
    verdict.base.label = base;
    verdict.head = results.side(runs.front());
    return verdict;
  }
  const std::vector<Run> base_runs = base_side.take_runs(finder);
  if (update) {
    throw InputError("--update",
                     fmt::format("'{}' holds no expected results; name a CSV of name,metric,expected,margin "
                                 "first",
                                 base));
  }
  NamedSide head_side(head);
  const std::vector<Run> head_runs = head_side.take_runs_of_head(finder);
  options.compare_across_hardware = true;
  judge::Verdict verdict = base_side.is_file || head_side.is_file
                               ? judge::judge_runs(base_runs, head_runs, options)
                               : compare_stored(project, base_runs, head_runs, options);
  verdict.base = base_side.side(base_runs.front());
  verdict.head = head_side.side(head_runs.front());
  if (base_runs.front().dirty) {
    verdict.notes.push_back(fmt::format("The base, {}, was measured only with uncommitted changes.", base));
    warn(verdict.notes.back());
  }
  const auto fits_head = [&](const Run& run) { return judge::same_hardware(run, head_runs.front()); };
  if (std::ranges::none_of(base_runs, fits_head)) {
    warn(fmt::format("{} was measured on {}, and {} on {}", base, judge::hardware_label(base_runs.front()),
                     head, judge::hardware_label(head_runs.front())));
  }
  for (const std::string& warning : judge::misspelt_rules(options.rules, verdict.rows)) warn(warning);
  return verdict;
}

judge::Verdict check(const Project& project, const std::string& revision,
                     const std::optional<std::string>& hardware, const judge::JudgeOptions& options) {
  RunFinder finder(project, hardware);
  std::vector<Run> head = finder.representative_of_head(finder.stored(revision));
  const std::vector<judge::Row> absent = join_shards(finder, head);
  const std::string& commit = head.front().commit;
  if (commit != kNoCommit && !project.resolve(commit)) {
    throw InputError(
        fmt::format("git does not have the commit {0}, so its baseline is unknown; fetch it, or name the "
                    "base: pawl compare BASE {0}",
                    short_commit(commit)));
  }
  const Base base = find_base(project, commit, {.is_dirty = head.front().dirty});
  StoredBaseline stored = stored_baseline(project, finder.project_name(), finder.store(), base, head);
  judge::Verdict verdict = judge_stored(project, finder, base, std::move(stored), head, options);
  verdict.rows.insert(verdict.rows.end(), absent.begin(), absent.end());
  return verdict;
}

}  // namespace pawl::flows
