#include "flows/history/whole_history.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "core/error.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/history/commit_order.h"
#include "regress/judge/metrics.h"
#include "regress/store/queries/bare_values.h"
#include "regress/store/queries/spellings.h"

namespace pawl::flows {
namespace {

using store::StoredRun;

void explain_emptiness(store::Store& store, const store::HistoryQuery& query) {
  const std::vector<std::string> names = store.case_names(query.project);
  if (names.empty())
    return inform(
        fmt::format("nothing is stored for {} yet; start with `pawl run` or `pawl record`", query.project));
  const std::vector<std::string> hardware = store.hardware_names(query.project);
  if (query.hardware && !contains(hardware, *query.hardware))
    throw InputError("--hardware", unknown_word("hardware", *query.hardware, hardware));
  for (const std::string& glob : query.globs) {
    const std::string name = glob.substr(0, glob.find('['));
    if (name.find_first_of("*?") == std::string::npos && !contains(names, name) && !contains(names, glob)) {
      throw InputError(unknown_word("benchmark", name, names));
    }
  }
  if (const std::optional<std::string>& wanted = query.metric) {
    std::vector<std::string> metrics;
    for (const auto& [id, series] : store::read_series_names(store, query.project, query.hardware)) {
      if (store::matches_any(query.globs, series.name.id, {})) add_once(metrics, series.name.metric);
    }
    std::ranges::sort(metrics);
    if (!metrics.empty() && !contains(metrics, *wanted))
      throw InputError("--metric", unknown_word("metric", *wanted, metrics));
  }
  const std::size_t withdrawn = store.run_entries(query.project, {.only_withdrawn = true}).size();
  inform(withdrawn == 0 ? "no stored value matches"
                        : fmt::format("no stored value matches; `pawl withdraw --list` shows {}",
                                      count_of(withdrawn, "withdrawn run")));
}

// The project's stored runs, in order.
class PastRuns {
 public:
  // Completes the query.
  PastRuns(const Project& project, store::HistoryQuery& query)
      : project_(project), store_(project.store_location()) {
    query.project = project.name_in(store_);
    if (query.hardware) query.hardware = project.config.hardware_aliases.name_of(*query.hardware);
    runs_ = store_.run_headers(query.project, {query.hardware, query.branch});
    for (const std::string& commit : baseline_commits(project)) distances_.emplace(commit, distances_.size());
    put_in_order_of_git();
  }

  [[nodiscard]] store::Store& store() { return store_; }
  [[nodiscard]] const std::vector<StoredRun>& runs() const { return runs_; }
  [[nodiscard]] std::vector<int> ids() const {
    std::vector<int> ids(runs_.size());
    std::ranges::transform(runs_, ids.begin(), &StoredRun::id);
    return ids;
  }

  void keep_baseline_branch() {
    const auto drop = [&](auto is_dropped) {
      return std::erase_if(runs_, [&](const StoredRun& run) { return is_dropped(run.header); });
    };
    const auto has = [&](auto is_wanted) {
      return std::ranges::any_of(runs_, is_wanted, &StoredRun::header);
    };
    drop([](const Run& run) { return run.pr || run.dirty; });
    const auto in_git = [&](const Run& run) { return distances_.contains(run.commit); };
    if (has(in_git)) {
      if (drop(std::not_fn(in_git)) > 0 && project_.repository->is_shallow())
        warn("this shallow clone hides older commits, so their runs are left out; git fetch --unshallow");
      return;
    }
    const std::string branch = project_.baseline_branch();
    if (has([&](const Run& run) { return run.branch == branch; }))
      drop([&](const Run& run) { return !run.branch.empty() && run.branch != branch; });
  }

 private:
  // Runs of the baseline branch's mainline trade places among themselves, and the others stay where they are.
  void put_in_order_of_git() {
    std::vector<StoredRun*> places;
    std::vector<StoredRun> known;
    for (StoredRun& run : runs_) {
      if (run.header.pr || run.header.dirty || !distances_.contains(run.header.commit)) continue;
      places.push_back(&run);
      known.push_back(std::move(run));
    }
    std::ranges::stable_sort(known, std::greater<>(),
                             [&](const StoredRun& run) { return distances_.at(run.header.commit); });
    for (std::size_t index = 0; index < known.size(); ++index) *places[index] = std::move(known[index]);
  }

  const Project& project_;
  store::Store store_;
  std::vector<StoredRun> runs_;
  std::map<std::string, std::size_t> distances_;  // Of the mainline's commits, from its tip.
};

bool has_store_or_says_so(const Project& project) {
  if (!project.has_store()) inform("nothing is stored yet; start with `pawl run` or `pawl record`");
  return project.has_store();
}

void drop_derived_series(std::vector<judge::SeriesValues>& all) {
  std::set<SeriesId> timed;
  for (const judge::SeriesValues& series : all) {
    if (series.id.metric == "time") timed.insert(series.id);
  }
  std::erase_if(all, [&](const judge::SeriesValues& series) {
    return judge::is_derived_from_time(series.id.metric, series.kind) &&
           timed.contains({series.id.hardware, series.id.id, "time"});
  });
}

}  // namespace

void visit_history(const Project& project, store::HistoryQuery query,
                   const std::function<void(const Run&)>& visit) {
  if (!has_store_or_says_so(project)) return;
  PastRuns past(project, query);
  bool is_empty = true;
  past.store().visit_results(query, past.ids(), [&](const Run& run) {
    is_empty = false;
    visit(run);
  });
  if (is_empty) explain_emptiness(past.store(), query);
}

WholeHistory load_whole_history(const Project& project, store::HistoryQuery query) {
  if (!has_store_or_says_so(project)) return {};
  PastRuns past(project, query);
  past.keep_baseline_branch();
  WholeHistory history{.series = store::read_whole_series(past.store(), query, past.ids())};
  if (history.series.empty()) explain_emptiness(past.store(), query);
  drop_derived_series(history.series);
  for (const StoredRun& run : past.runs()) history.commits.push_back(run.header.commit);
  return history;
}

}  // namespace pawl::flows
