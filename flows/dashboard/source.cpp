#include "flows/dashboard/source.h"

#include <fmt/core.h>

#include "flows/compare/baseline.h"
#include "flows/compare/stored_runs.h"
#include "flows/dashboard/commit_labels.h"
#include "flows/github/runner_env.h"
#include "flows/history/commit_order.h"
#include "flows/nightly/remeasure.h"
#include "regress/store/queries/dashboard_queries.h"

namespace pawl::flows {

DashboardSource::DashboardSource(const Project& project, const dashboard::DataOptions& options)
    : project_(project), finder_(project, options.hardware), commits_(options.commits) {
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

void DashboardSource::visit_series(const dashboard::DashboardData& data, std::size_t first, std::size_t end,
                                   const std::function<void(std::size_t, const judge::Readings&)>& visit) {
  if (first < end) dashboard::visit_series(data, finder_.store(), first, end, visit);
}

std::vector<Run> DashboardSource::runs_at(const std::string& commit) {
  if (!project_.has_store()) return {};
  std::vector<Run> runs = finder_.store().runs_of(finder_.project_name(), commit, finder_.hardware());
  return runs.empty() ? runs : finder_.representative(std::move(runs));
}

std::vector<Run> DashboardSource::runs_of_revision(const std::string& revision) {
  std::vector<Run> runs = runs_at(revision);
  // Git can search by ":/text" and read the reflog, which is more than a reader needs.
  if (runs.empty() && revision.find_first_of(std::string_view(":{\0", 3)) == std::string::npos) {
    if (const std::optional<std::string> commit = finder_.known_commit(revision)) runs = runs_at(*commit);
  }
  if (runs.empty())
    throw InputError(fmt::format("no run of '{}' is stored; choose a measured commit", revision));
  return runs;
}

judge::Verdict DashboardSource::compare(const std::vector<Run>& base, const std::vector<Run>& head) {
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
