#include "flows/dashboard/source.h"

#include <fmt/core.h>
#include <set>

#include "core/results/gpu_hardware.h"
#include "flows/compare/baseline.h"
#include "flows/compare/stored_runs.h"
#include "flows/dashboard/commit_labels.h"
#include "flows/github/runner_env.h"
#include "flows/history/commit_order.h"
#include "flows/nightly/remeasure.h"
#include "regress/store/queries/dashboard_queries.h"

namespace pawl::flows {
namespace {

InputError no_run_of(const std::string& revision) {
  return InputError(fmt::format("no run of '{}' is stored; choose a measured commit", revision));
}

std::string short_digest(std::string_view text) {
  constexpr std::size_t kDigits = 20;
  return sha256_hex(text).substr(0, kDigits);
}

// Two builds of one version may judge differently, so the program is known by its file.
std::string program_and_settings(const Project& project) {
  const fs::path program = "/proc/self/exe";
  return short_digest(fmt::format("{} {} {} {}", PAWL_VERSION, fs::file_size(program),
                                  fs::last_write_time(program).time_since_epoch().count(),
                                  fs::exists(project.config_file) ? read_text(project.config_file) : ""));
}

}  // namespace

DashboardSource::DashboardSource(const Project& project, const dashboard::DataOptions& options)
    : project_(project),
      finder_(project, options.hardware),
      commits_(options.commits),
      program_and_settings_(program_and_settings(project)) {
  finder_.forbid_migration();
  if (!project.has_store()) return;
  const std::vector<std::string> names = finder_.store().hardware_names(finder_.project_name());
  if (finder_.hardware() && !names.empty() && !contains(names, *finder_.hardware()))
    throw InputError("--hardware", unknown_word("hardware", *finder_.hardware(), names));
}

dashboard::DashboardData DashboardSource::load_data() {
  dashboard::DashboardData data{project_.name, project_.baseline_branch(), commit_url_prefix(project_)};
  if (!project_.has_store()) return data;
  store::Store& store = finder_.store();
  data.project = finder_.project_name();
  data.timeline = store::read_timeline(store, data.project, finder_.hardware(), [&](const auto& measured) {
    return baseline_commit_order(project_, measured);
  });
  dashboard::load_dashboard_data(data, store, project_.config,
                                 {finder_.hardware(), commits_, runner_processors()});
  std::ignore = take_accepted(project_, data.new_regressions);
  std::ignore = take_accepted(project_, data.new_suspects);
  add_subjects(project_, data.commits);
  add_subjects(project_, data.other_commits);
  return data;
}

std::string DashboardSource::change_mark() {
  if (!project_.has_store()) return {};
  store::Store& store = finder_.store();
  // The mark includes the list of projects, because the first stored run may settle which project is meant.
  std::string mark = store::read_change_mark(store, finder_.project_name()) + join(store.projects(), "\n");
  if (project_.repository) mark += join(project_.repository->tips_of(project_.baseline_branch()), " ");
  return mark;
}

DashboardSource::RunsByCommit DashboardSource::runs_by_commit(const std::optional<std::string>& commit) {
  if (!project_.has_store()) return {};
  std::vector<store::StoredRun> all =
      finder_.store().run_headers(finder_.project_name(), {.hardware = finder_.hardware(), .commit = commit});
  RunsByCommit by_commit;
  for (auto run = all.rbegin(); run != all.rend(); ++run)
    by_commit[run->header.commit].push_back(std::move(*run));
  for (auto& [hash, runs] : by_commit) {
    std::vector<Run> headers(runs.size());
    std::ranges::transform(runs, headers.begin(), &store::StoredRun::header);
    std::set<std::string> kept;
    for (const Run& run : finder_.representative(std::move(headers))) kept.insert(run.id);
    std::erase_if(runs, [&](const store::StoredRun& run) { return !kept.contains(run.header.id); });
  }
  return by_commit;
}

std::vector<store::StoredRun> DashboardSource::runs_of_revision(const std::string& revision) {
  RunsByCommit found = runs_by_commit(revision);
  // Git can search by ":/text" and read the reflog, which is more than a reader needs.
  if (found.empty() && revision.find_first_of(std::string_view(":{\0", 3)) == std::string::npos) {
    if (const std::optional<std::string> commit = finder_.known_commit(revision))
      found = runs_by_commit(commit);
  }
  if (found.empty()) throw no_run_of(revision);
  return std::move(found.begin()->second);
}

dashboard::CommitDocuments DashboardSource::commit_documents() {
  return dashboard::CommitDocuments(
      project_.has_store()
          ? store::read_series_names(finder_.store(), finder_.project_name(), finder_.hardware())
          : store::SeriesNames());
}

dashboard::CommitRuns DashboardSource::read_values(const std::vector<store::StoredRun>& runs,
                                                   bool with_details) {
  dashboard::CommitRuns read{runs};
  for (const store::StoredRun& run : runs)
    read.values.push_back(store::read_bare_run(finder_.store(), run.id, with_details));
  return read;
}

std::string DashboardSource::stamp_of(const std::vector<store::StoredRun>& runs) const {
  std::string text = program_and_settings_;
  for (const store::StoredRun& run : runs)
    text += fmt::format(" {} {}", run.id, run.recorded.time_since_epoch().count());
  return short_digest(text);
}

std::string DashboardSource::verdict_stamp(const std::vector<store::StoredRun>& base,
                                           const std::vector<store::StoredRun>& head) {
  std::vector<std::string> ids;
  for (const store::StoredRun& run : head) add_once(ids, whole_run_id(run.header));
  std::string text =
      stamp_of(base) + stamp_of(head) + join(finder_.store().verdicts_of(finder_.project_name(), ids), "");
  for (const Acceptance& line : acceptances_of_stored(project_, base.front().header, head.front().header))
    text += fmt::format("{} {} {} {}", line.line(), line.reason, line.place, line.already_in_base);
  return short_digest(text);
}

std::vector<Run> DashboardSource::runs_at(const std::string& commit) {
  std::vector<Run> runs = finder_.store().runs_of(finder_.project_name(), commit, finder_.hardware());
  if (runs.empty()) throw no_run_of(commit);
  return finder_.representative(std::move(runs));
}

judge::Verdict DashboardSource::compare(const std::string& base_commit, const std::string& head_commit) {
  const std::vector<Run> base = runs_at(base_commit);
  const std::vector<Run> head = runs_at(head_commit);
  Comparison proof{.judging = judge_options(project_)};
  const bool is_proved =
      add_proofs(finder_, head, proof).value_or(judge::SideName()).commit == base.front().commit;
  judge::Verdict verdict =
      compare_stored(project_, base, head, is_proved ? proof.judging : judge_options(project_));
  for (const auto& [side, runs] : {std::pair("base", &base), std::pair("head", &head)}) {
    if (runs->front().dirty)
      verdict.notes.push_back(fmt::format("The {} was measured only with uncommitted changes.", side));
  }
  return verdict;
}

}  // namespace pawl::flows
