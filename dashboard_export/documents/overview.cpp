#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/results/units.h"
#include "core/text/text.h"
#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"

namespace pawl::dashboard {
namespace {

// Together these keep the first view small, however large the store.
constexpr std::size_t kMostAlerts = 20;
constexpr std::size_t kSeriesOfAlert = 6;
constexpr std::size_t kMostMoves = 30;
constexpr std::size_t kMostRemarks = 50;
constexpr std::size_t kRecentValues = 40;
constexpr std::size_t kMostSuitePoints = 20000;
constexpr std::size_t kSubjectBytes = 100;

struct KindOfMove {
  const judge::LevelChange* move = nullptr;
  const char* kind = "";
};

std::vector<KindOfMove> all_moves(const judge::LevelChanges& findings) {
  std::vector<KindOfMove> moves;
  moves.reserve(findings.regressions.size() + findings.suspects.size() + findings.improvements.size());
  for (const judge::LevelChange& move : findings.regressions) moves.push_back({&move, "regressed"});
  for (const judge::LevelChange& move : findings.suspects) moves.push_back({&move, "suspect"});
  for (const judge::LevelChange& move : findings.improvements) moves.push_back({&move, "improved"});
  return moves;
}

// A halving is as large as a doubling.
double size_of(const judge::LevelChange& move) {
  if (is_decibels(move.unit)) return std::abs(move.after - move.before) * std::log(10) / 20;
  const double ratio = move.after / move.before;
  return ratio > 0 ? std::abs(std::log(ratio)) : HUGE_VAL;
}

std::vector<KindOfMove> largest_moves(const DashboardData& survey) {
  std::vector<KindOfMove> moves = all_moves(survey.findings);
  std::stable_sort(moves.begin(), moves.end(), [](const KindOfMove& one, const KindOfMove& other) {
    return size_of(*one.move) > size_of(*other.move);
  });
  moves.resize(std::min(moves.size(), kMostMoves));
  return moves;
}

// Newest first.
std::vector<const judge::Alert*> standing_alerts(const DashboardData& survey, std::size_t most) {
  std::vector<const judge::Alert*> alerts;
  for (auto alert = survey.alerts.rbegin(); alert != survey.alerts.rend() && alerts.size() < most; ++alert) {
    if (!alert->is_closed()) alerts.push_back(&*alert);
  }
  return alerts;
}

const char* health_of(const DashboardData& survey) {
  const auto is_open = [](const judge::Alert& alert) { return alert.state == judge::AlertState::open; };
  if (survey.commits.empty()) return "empty";
  if (!survey.health.failing.empty()) return "failing";
  if (!survey.new_regressions.empty() || std::any_of(survey.alerts.begin(), survey.alerts.end(), is_open))
    return "regressed";
  return survey.new_suspects.empty() ? "healthy" : "suspect";
}

Json commits_json(const std::vector<Commit>& commits) {
  Json list = Json::array();
  for (const Commit& commit : commits) {
    list.push_back({{"commit", commit.commit},
                    {"subject", shorten(commit.subject, kSubjectBytes)},
                    {"time", format_timestamp(std::chrono::floor<std::chrono::seconds>(commit.time))}});
  }
  return list;
}

Json hardware_json(const judge::Timeline& timeline) {
  std::map<std::string, std::uint32_t> last_runs;
  for (std::uint32_t run = 0; run < timeline.runs.size(); ++run) last_runs[timeline.runs[run].hardware] = run;
  std::map<std::string, std::size_t> counts;
  for (const judge::SeriesValues& track : timeline.tracks) ++counts[track.id.hardware];
  Json list = Json::array();
  for (const auto& [name, run] : last_runs) {
    list.push_back({{"name", name},
                    {"commit", timeline.commit_of(run)},
                    {"time", format_timestamp(timeline.runs[run].time)},
                    {"series_count", counts[name]}});
  }
  return list;
}

Json move_entry(const DashboardData& survey, const judge::LevelChange& move, const char* kind) {
  Json object = naming_json(move.series, move.unit, move.better);
  object["kind"] = kind;
  object["before"] = rounded(move.before);
  object["after"] = rounded(move.after);
  object["change"] = rounded(move.row().change);
  object["good"] = move.good;
  object["bad"] = move.bad;
  object["recovered_at"] = move.recovered_at;
  std::vector<double> values;
  if (const std::optional<std::size_t> series = survey.find(move.series))
    values = judge::by_commit(survey.timeline.tracks[*series].readings, survey.timeline).values;
  object["recent"] = rounded_list(std::span(values).last(std::min(values.size(), kRecentValues)));
  return object;
}

Json alert_entry(const DashboardData& survey, const judge::Alert& alert) {
  Json series = Json::array();
  for (const judge::LevelChange& move :
       std::span(alert.moves).first(std::min(alert.moves.size(), kSeriesOfAlert)))
    series.push_back(move_entry(survey, move, "regressed"));
  return {{"id", alert.id},
          {"state", judge::kAlertStateWords.name(alert.state)},
          {"opened", format_timestamp(alert.opened)},
          {"good", alert.good},
          {"bad", alert.bad},
          {"commit", alert.commit},
          {"reason", alert.reason},
          {"url", web_url(alert.url)},
          {"series_count", alert.moves.size()},
          {"series", std::move(series)}};
}

void add_remarks(Json& list, const std::vector<judge::Remark>& remarks, const char* kind) {
  for (const judge::Remark& remark : remarks) {
    if (list.size() == kMostRemarks) return;
    const SeriesId& series = remark.series;
    Json object = case_json(series.id, series.hardware);
    object["kind"] = kind;
    object["metric"] = series.metric;
    object["id"] = series.metric.empty() ? "" : report::public_id(series);
    object["text"] = remark.text;
    object["commit"] = remark.commit;
    list.push_back(std::move(object));
  }
}

Json suites_json(const SuiteMeans& means) {
  Json list = Json::array();
  for (const SuiteLine& line : means.lines(kMostSuitePoints)) {
    list.push_back({{"suite", line.suite},
                    {"hardware", line.hardware},
                    {"metric", line.metric},
                    {"better", kBetterWords.name(line.better)},
                    {"series_count", line.series},
                    {"places", line.places},
                    {"values", rounded_list(line.values)}});
  }
  return list;
}

}  // namespace

std::string overview_document(const DashboardData& survey, const SuiteMeans& means) {
  Json alerts = Json::array();
  for (const judge::Alert* alert : standing_alerts(survey, kMostAlerts))
    alerts.push_back(alert_entry(survey, *alert));
  Json moves = Json::array();
  for (const auto& [move, kind] : largest_moves(survey)) moves.push_back(move_entry(survey, *move, kind));
  const judge::Health& health = survey.health;
  Json remarks = Json::array();
  add_remarks(remarks, health.failing, "failing");
  add_remarks(remarks, health.flaky, "flaky");
  add_remarks(remarks, health.drift, "drift");
  add_remarks(remarks, health.stopped, "stopped");
  return document_text(
      {{"project", survey.project},
       {"branch", survey.branch},
       {"generated", format_timestamp(std::chrono::floor<std::chrono::seconds>(survey.time))},
       {"commit_url", web_url(survey.commit_url)},
       {"health", health_of(survey)},
       {"series_count", survey.series.size()},
       {"commits", commits_json(survey.commits)},
       {"other_commits", commits_json(survey.other_commits)},
       {"hardware", hardware_json(survey.timeline)},
       {"alerts", alerts},
       {"alert_count", standing_alerts(survey, survey.alerts.size()).size()},
       {"moves", moves},
       {"remarks", remarks},
       {"remark_count",
        health.failing.size() + health.flaky.size() + health.drift.size() + health.stopped.size()},
       {"suites", suites_json(means)}});
}

std::vector<CommitPair> ranges_in_overview(const DashboardData& survey) {
  std::vector<CommitPair> ranges;
  for (const judge::Alert* alert : standing_alerts(survey, kMostAlerts))
    ranges.emplace_back(alert->good, alert->bad);
  for (const auto& [move, kind] : largest_moves(survey)) ranges.emplace_back(move->good, move->bad);
  return ranges;
}

std::string index_document(const DashboardData& survey) {
  const judge::Timeline& timeline = survey.timeline;
  std::map<SeriesId, const judge::LevelChange*> newest;
  for (const auto& [move, kind] : all_moves(survey.findings)) {
    const judge::LevelChange*& known = newest[move->series];
    if (known == nullptr || timeline.line.place(known->bad) < timeline.line.place(move->bad)) known = move;
  }
  std::set<SeriesId> alerted;
  for (const judge::Alert* alert : standing_alerts(survey, survey.alerts.size())) {
    for (const judge::LevelChange& move : alert->moves) alerted.insert(move.series);
  }
  Json list = Json::array();
  for (std::size_t i = 0; i < survey.series.size(); ++i) {
    const judge::SeriesValues& track = timeline.tracks[i];
    const auto move = newest.find(track.id);
    Json object = naming_json(survey, i);
    object["suite"] = survey.series[i].suite;
    object["value"] = rounded(judge::by_commit(track.readings, timeline).values.back());
    object["commit"] = timeline.commit_of(track.readings.runs.back());
    object["change"] = move == newest.end() ? Json() : rounded(move->second->row().change);
    object["alert"] = alerted.contains(track.id);
    list.push_back(std::move(object));
  }
  return document_text({{"series", std::move(list)}});
}

}  // namespace pawl::dashboard
