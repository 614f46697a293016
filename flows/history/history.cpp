#include "flows/history/history.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/text/text.h"
#include "regress/judge/environment.h"
#include "regress/judge/metrics.h"
#include "regress/judge/stats/noise_check.h"
#include "regress/report/history_report.h"

namespace pawl::flows {
namespace {

bool is_judged(const CaseResult& result, const std::string& name, const Metric& metric) {
  return result.status == Status::ok && is_valid(name, metric) &&
         !(result.metrics.contains("time") && judge::is_derived_from_time(name, metric));
}

// Says for each past run whether it shares the head's toolchain. A part of the toolchain that the head does
// not report is taken from the newest run that does, so that a change of that part still ends the history.
std::vector<bool> alike_to_head(const Run& head, const std::vector<store::PastRun>& past) {
  Run known{.toolchain = head.toolchain};
  std::vector<bool> alike(past.size());
  for (std::size_t i = past.size(); i-- > 0;) {
    alike[i] = judge::toolchain_change({.toolchain = past[i].toolchain}, known).empty();
    if (alike[i]) known.toolchain.insert(past[i].toolchain.begin(), past[i].toolchain.end());
  }
  return alike;
}

// Loads the history of one hardware.
class HistoryLoader {
 public:
  HistoryLoader(store::PastQuery query, judge::History& history)
      : query_(std::move(query)), history_(history) {}

  // If several runs hold a case, the first of them counts, as it does for the judge.
  void want(const Run& run) {
    heads_.push_back(&run);
    for (const CaseResult& result : run.results) {
      if (is_failure(result.status)) want_statuses(result);
      for (const auto& [name, metric] : result.metrics) {
        if (is_judged(result, name, metric)) want_values(result.id, name, metric);
      }
    }
  }

  void load(store::Store& store) {
    const std::vector<store::PastRun> past = store.past_runs(query_);
    std::vector<std::vector<bool>> alike;
    alike.reserve(heads_.size());
    for (const Run* head : heads_) alike.push_back(alike_to_head(*head, past));
    for (const Wanted& wanted : series_) {
      wanted.series->readings.values.reserve(std::min(past.size(), judge::kGateWindow));
      wanted.series->readings.runs.reserve(std::min(past.size(), judge::kGateWindow));
    }
    for (std::size_t i = 0; i < past.size(); ++i) {
      if (i == 0 || past[i].commit != past[i - 1].commit) history_.commits.push_back(past[i].commit);
      const std::size_t commit = history_.commits.size() - 1;
      for (const auto& [place, status] : past[i].statuses)
        cases_[place]->statuses.push_back({commit, status});
      for (const auto& [unit, values] : past[i].values) {
        for (const auto& [place, value] : values) {
          if (alike[series_[place].head][i]) series_[place].series->add(commit, value, unit);
        }
      }
    }
  }

 private:
  struct Wanted {
    judge::SeriesValues* series = nullptr;
    std::size_t head = 0;
  };

  void want_statuses(const CaseResult& result) {
    const auto [entry, added] = history_.cases.insert({{query_.hardware, result.id}, {result.status}});
    if (!added) return;
    query_.cases.push_back(result.id);
    cases_.push_back(&entry->second);
  }

  void want_values(const CaseId& id, const std::string& name, const Metric& metric) {
    const auto [entry, added] = history_.series.try_emplace(SeriesId{query_.hardware, id, name});
    if (!added) return;
    entry->second = {entry->first, {.unit = metric.unit}};
    query_.series.push_back({id, name});
    series_.push_back({&entry->second, heads_.size() - 1});
  }

  store::PastQuery query_;
  judge::History& history_;
  std::vector<const Run*> heads_;
  std::vector<Wanted> series_;              // In the order of query_.series.
  std::vector<judge::CaseHistory*> cases_;  // In the order of query_.cases.
};

}  // namespace

judge::History load_history(store::Store& store, const std::string& project,
                            const std::vector<std::string>& ancestors, const std::vector<Run>& head) {
  store::PastQuery query{.project = project, .ancestors = ancestors, .commits = judge::kGateWindow};
  std::vector<std::string> hardware_names;
  for (const Run& run : head) {
    query.excluded_runs.push_back(run.id);
    add_once(hardware_names, run.hardware.name);
  }
  judge::History history;
  for (const std::string& hardware : hardware_names) {
    query.hardware = hardware;
    HistoryLoader loader(query, history);
    for (const Run& run : head) {
      if (run.hardware.name == hardware) loader.want(run);
    }
    loader.load(store);
  }
  if (ancestors.empty()) return history;
  for (const store::RunEntry& run :
       store.run_entries(project, {.commit = ancestors.front(), .only_withdrawn = true})) {
    if (!contains(hardware_names, run.hardware)) continue;
    history.notes.push_back(fmt::format("The run {} of the base {} is withdrawn{}.",
                                        report::short_run_id(run.id), short_commit(run.commit),
                                        run.reason.empty() ? "" : ": " + run.reason));
  }
  return history;
}

}  // namespace pawl::flows
