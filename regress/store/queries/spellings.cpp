#include "regress/store/queries/spellings.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/results/case_map.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"

namespace pawl::store {
namespace {

using Groups = std::vector<std::vector<std::size_t>>;

// Returns the places of the groups of which one run holds two cases. Those are no spellings of one case. Only
// each case's last run is looked at, so the cost does not grow with the history.
std::set<std::size_t> groups_seen_together(Transaction& transaction, const Groups& groups,
                                           const std::vector<int>& case_ids) {
  ArrayParameter places(SqlType::integer);
  ArrayParameter ids(SqlType::integer);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const std::size_t place : groups[group]) {
      if (place >= case_ids.size()) continue;
      places.add(static_cast<int>(group));
      ids.add(case_ids[place]);
    }
  }
  constexpr const char* kSql = R"(
      WITH member AS (SELECT place, id, (SELECT max(run_id) FROM pawl.results WHERE case_id = id) AS last
                      FROM unnest($1::integer[], $2::integer[]) AS given (place, id)),
           pair AS (SELECT place, last, lead(id) OVER (PARTITION BY place ORDER BY last) AS next FROM member)
      SELECT DISTINCT place FROM pair,
             LATERAL (SELECT FROM pawl.results WHERE case_id = next AND run_id = last LIMIT 1) AS shared)";
  std::set<std::size_t> together;
  for (ResultRow& row : transaction.query(kSql, places, ids)) together.insert(row.integer());
  return together;
}

}  // namespace

Spellings read_spellings(Transaction& transaction, const std::string& project,
                         const std::vector<SeriesKey>& wanted) {
  std::vector<CaseId> stored;
  std::vector<int> case_ids;
  for (ResultRow& row : transaction.query(
           "SELECT name, params, version, id FROM pawl.cases WHERE project_id = $1::integer ORDER BY id",
           find_project(transaction, project))) {
    stored.push_back(read_case(row));
    case_ids.push_back(row.integer());
  }
  std::vector<const CaseId*> ids;
  CaseMap<bool> is_wanted(stored.size());
  for (const CaseId& id : stored) {
    ids.push_back(&id);
    is_wanted.add(id, false);
  }
  for (const SeriesKey& key : wanted) {
    const auto [flag, is_new] = is_wanted.add(key.id, true);
    flag = true;
    if (is_new) ids.push_back(&key.id);
  }

  Spellings spellings;
  const Groups groups = group_spellings(ids);
  if (groups.empty()) return spellings;
  const std::set<std::size_t> together = groups_seen_together(transaction, groups, case_ids);
  const auto is_asked_for = [&](std::size_t place) { return is_wanted[*ids[place]]; };
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::vector<std::size_t>& places = groups[group];
    if (together.contains(group) || std::ranges::count_if(places, is_asked_for) > 1) continue;
    const std::size_t current = std::ranges::max(places, {}, [&](std::size_t place) {
      return std::tuple(is_asked_for(place), !ids[place]->params.contains("suite"), place);
    });
    for (const std::size_t place : places) {
      if (place != current) spellings.add(*ids[place], *ids[current]);
    }
  }
  return spellings;
}

bool matches_any(const std::vector<std::string>& globs, const CaseId& current, const Spellings& spellings) {
  return globs.empty() || std::ranges::any_of(spellings.all_of(current), [&](const CaseId& id) {
           return std::ranges::any_of(globs, [&](const std::string& glob) { return id.matches(glob); });
         });
}

void StoredSeries::add(std::size_t owner, const std::string& project, const std::vector<CaseId>& spellings,
                       const std::vector<std::string>& hardware_keys, const std::string& metric) {
  for (const CaseId& id : spellings) {
    const Digest of_case = case_digest(project, id);
    for (const std::string& hardware : hardware_keys) {
      digests.push_back(series_digest(of_case, hardware, metric));
      owners.push_back(owner);
    }
  }
}

}  // namespace pawl::store
