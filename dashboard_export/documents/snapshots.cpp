#include "dashboard_export/documents/snapshots.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/results/units.h"
#include "core/text/text.h"
#include "dashboard_export/documents/parts.h"

namespace pawl::dashboard {
namespace {

// Whether two values and the tolerance are all that decides the row.
bool is_plain(const judge::Row& row) {
  return row.verdict == judge::RowVerdict::unchanged && !row.is_resident_size && row.tolerance && row.head &&
         row.base == row.head;
}

}  // namespace

std::size_t Snapshots::kind_of(const judge::Row& row) {
  const double tolerance = is_plain(row) ? row.tolerance.value_or(-1) : -1;
  const Traits traits{row.suite,   row.unit,          row.better,  row.evidence, tolerance,
                      row.ignored, row.has_direction, row.verdict, row.note};
  const auto [entry, is_new] = places_.try_emplace({row.series(), traits}, kinds_.size());
  if (!is_new) return entry->second;
  Json kind = series_name_json(row.series(), row.unit, row.better);
  kind["suite"] = row.suite;
  kind["evidence"] = judge::kEvidenceWords.name(row.evidence);
  kind["tolerance"] = is_plain(row) ? Json(tolerance) : Json();
  if (row.ignored) kind["ignored"] = true;
  if (is_decibels(row.unit)) kind["decibels"] = true;
  if (!row.has_direction) kind["undirected"] = true;
  if (!row.note.empty()) kind["note"] = row.note;
  if (row.verdict == judge::RowVerdict::broken_trunk ||
      (row.verdict == judge::RowVerdict::failed && row.metric == "status"))
    kind["fails"] = true;
  if (row.metric == "status" && row.note.starts_with(kStatusWords.name(Status::skipped)))
    kind["skipped"] = true;
  kinds_.push_back(dump_json(kind));
  return entry->second;
}

std::string Snapshots::add(const std::vector<Run>& runs, const judge::JudgeOptions& options) {
  std::map<std::string, std::map<CaseId, std::size_t>> run_of_case;
  Json groups = Json::array();
  for (const Run& run : runs) {
    for (const CaseResult& result : run.results)
      run_of_case[run.hardware.name].emplace(result.id, groups.size());
    groups.push_back({{"hardware", run.hardware.name},
                      {"toolchain", run.toolchain},
                      {"kinds", Json::array()},
                      {"values", Json::array()}});
  }
  for (const judge::Row& row : judge::judge_runs(runs, runs, options).rows) {
    Json& group = groups[run_of_case.at(row.hardware).at(row.id)];
    group["kinds"].push_back(kind_of(row));
    group["values"].push_back(json_number(row.head));
  }
  const Run& newest = runs.at(0);
  return document_text({{"commit", newest.commit},
                        {"label", newest.branch},
                        {"dirty", newest.dirty},
                        {"runs", std::move(groups)}});
}

std::string Snapshots::kinds_document() const { return fmt::format("[{}]", join(kinds_, ",\n")); }

}  // namespace pawl::dashboard
