#include "regress/store/store.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "regress/store/queries/baseline.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"
#include "regress/store/schema.h"
#include "regress/store/server/private_server.h"
#include "regress/store/session.h"

namespace pawl::store {

namespace {

// The texts are sorted here, as the server's order depends on its locale.
std::vector<std::string> sorted_texts(std::vector<ResultRow> rows) {
  std::vector<std::string> texts;
  texts.reserve(rows.size());
  for (ResultRow& row : rows) texts.push_back(row.text());
  std::ranges::sort(texts);
  return texts;
}

std::vector<Run> with_aliases(std::vector<Run> runs, const HardwareAliases& aliases) {
  for (Run& run : runs) aliases.apply(run.hardware);
  return runs;
}

std::vector<std::string> joined_names(std::vector<ResultRow> keys, const HardwareAliases& aliases) {
  std::set<std::string> names;
  for (ResultRow& key : keys) names.insert(aliases.name_of(key.text()));
  return {names.begin(), names.end()};
}

ArrayParameter run_digests(const std::string& project, const std::vector<std::string>& run_ids) {
  ArrayParameter digests(SqlType::uuid);
  for (const std::string& id : run_ids) digests.add(run_digest(project, id));
  return digests;
}

}  // namespace

Store::Store(const StoreLocation& location)
    : session_(std::make_unique<Session>(location)), aliases_(location.aliases) {
  if (location.may_migrate || !location.url) {
    migrate(database(), built_in_migrations());
  } else {
    require_migrated(database(), built_in_migrations());
  }
}

Store::~Store() = default;

Database& Store::database() { return session_->database; }

std::vector<Run> Store::runs_of(const std::string& project, const std::string& commit,
                                const std::optional<std::string>& hardware) {
  Transaction transaction(database(), Access::read);
  const std::string sql = fmt::format(R"(
      SELECT id FROM pawl.runs
      WHERE project_id = $1::integer AND {} AND ($3::integer[] IS NULL OR hardware_id = ANY ($3))
        AND withdrawn_at IS NULL
      ORDER BY time DESC, id DESC)",
                                      commit_is("$2::text"));
  std::vector<Pick> picks;
  for (ResultRow& row : transaction.query(sql, find_project(transaction, project), commit,
                                          hardware_filter(transaction, project, hardware, aliases_))) {
    picks.push_back({.run = row.integer()});
  }
  return with_aliases(load_runs(transaction, picks), aliases_);
}

std::vector<Run> Store::baseline_runs(const BaselineQuery& query) {
  Transaction transaction(database(), Access::read);
  return with_aliases(find_baseline_runs(transaction, query, aliases_.keys_of(query.hardware)), aliases_);
}

std::vector<PastDuration> Store::recent_durations(const std::string& project) {
  Transaction transaction(database(), Access::read);
  constexpr const char* kSql = R"(
      SELECT name, params, version, suite, run_id, float8send(duration) FROM pawl.cases,
           LATERAL (SELECT suite, run_id, duration, status FROM pawl.results WHERE case_id = cases.id
                    ORDER BY run_id DESC LIMIT 10) AS recent
      WHERE project_id = $1::integer AND duration IS NOT NULL AND status <> 'skipped'
        AND (SELECT withdrawn_at IS NULL FROM pawl.runs WHERE id = run_id))";
  std::vector<PastDuration> durations;
  for (ResultRow& row : transaction.query(kSql, find_project(transaction, project)))
    durations.push_back({read_case(row), row.text(), row.integer(), Seconds(row.number())});
  return durations;
}

std::vector<RunEntry> Store::run_entries(const std::string& project, const RunFilter& filter) {
  Transaction transaction(database(), Access::read);
  const std::string sql = fmt::format(R"(
      SELECT name, commit, (SELECT name FROM pawl.hardware WHERE id = hardware_id), timestamptz_send(time),
             timestamptz_send(withdrawn_at), coalesce(withdrawn_reason, '')
      FROM pawl.runs
      WHERE project_id = $1::integer AND ($2::text IS NULL OR starts_with(name, $2))
        AND ($3::text IS NULL OR {}) AND (NOT $4::boolean OR withdrawn_at IS NOT NULL)
      ORDER BY time, id)",
                                      commit_is("$3"));
  std::vector<RunEntry> entries;
  for (ResultRow& row : transaction.query(sql, find_project(transaction, project), filter.id_prefix,
                                          filter.commit, filter.only_withdrawn)) {
    entries.push_back({row.text(), row.text(), aliases_.name_of(row.text()), row.time(),
                       row.optional(&ResultRow::time), row.text()});
  }
  return entries;
}

void Store::withdraw(const std::string& project, const std::vector<std::string>& run_ids,
                     const std::string& reason) {
  Transaction transaction(database(), Access::write);
  transaction.query(R"(
      UPDATE pawl.runs
      SET withdrawn_at = coalesce(withdrawn_at, now()), withdrawn_reason = coalesce(nullif($2::text, ''), withdrawn_reason)
      WHERE digest = ANY ($1::uuid[]))",
                    run_digests(project, run_ids), reason);
  transaction.commit();
}

void Store::record_verdict(const std::string& project, const std::string& run_id,
                           const std::string& document) {
  Transaction transaction(database(), Access::write);
  transaction.query(
      "INSERT INTO pawl.verdicts SELECT id, $2::text FROM pawl.runs WHERE digest = ANY ($1::uuid[]) ON "
      "CONFLICT DO NOTHING",
      run_digests(project, {run_id}), document);
  transaction.commit();
}

std::vector<std::string> Store::verdicts_of(const std::string& project,
                                            const std::vector<std::string>& run_ids) {
  Transaction transaction(database(), Access::read);
  constexpr const char* kSql = R"(
      SELECT document FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (digest, place)
      JOIN pawl.runs USING (digest) JOIN pawl.verdicts ON run_id = id ORDER BY place)";
  std::vector<std::string> documents;
  for (ResultRow& row : transaction.query(kSql, run_digests(project, run_ids)))
    documents.push_back(row.text());
  return documents;
}

void Store::bring_back(const std::string& project, const std::vector<std::string>& run_ids) {
  Transaction transaction(database(), Access::write);
  transaction.query(
      "UPDATE pawl.runs SET withdrawn_at = NULL, withdrawn_reason = NULL WHERE digest = ANY ($1::uuid[])",
      run_digests(project, run_ids));
  transaction.commit();
}

std::vector<std::string> Store::baseline_hardware(const std::string& project,
                                                  const std::vector<std::string>& commits) {
  Transaction transaction(database(), Access::read);
  const std::string sql = fmt::format(R"(
      SELECT name FROM pawl.hardware WHERE id = ANY (ARRAY(
        SELECT DISTINCT hardware_id FROM unnest($1::text[]) AS given (hash),
          LATERAL (SELECT hardware_id FROM pawl.baseline_runs WHERE project_id = $2::integer AND {} OFFSET 0) AS run)))",
                                      commit_is("hash"));
  return joined_names(
      transaction.query(sql, ArrayParameter(SqlType::text, commits), find_project(transaction, project)),
      aliases_);
}

std::vector<StoredRun> Store::run_headers(const std::string& project, const HeaderFilter& filter) {
  Transaction transaction(database(), Access::read);
  const std::string sql = fmt::format(R"(
      SELECT id, timestamptz_send(recorded_at) FROM pawl.runs
      WHERE project_id = $1::integer AND ($2::integer[] IS NULL OR hardware_id = ANY ($2))
        AND ($3::text IS NULL OR branch = $3) AND ($4::text IS NULL OR {}) AND withdrawn_at IS NULL
      ORDER BY time, id)",
                                      commit_is("$4"));
  std::vector<StoredRun> runs;
  std::vector<int> ids;
  for (ResultRow& row : transaction.query(sql, find_project(transaction, project),
                                          hardware_filter(transaction, project, filter.hardware, aliases_),
                                          filter.branch, filter.commit)) {
    runs.push_back({row.integer(), row.time()});
    ids.push_back(runs.back().id);
  }
  auto run = runs.begin();
  for (Run& header : with_aliases(load_run_headers(transaction, ids), aliases_))
    run++->header = std::move(header);
  return runs;
}

std::vector<std::string> Store::commits_starting_with(const std::string& project, const std::string& prefix) {
  Transaction transaction(database(), Access::read);
  constexpr const char* kSql = R"(
      SELECT DISTINCT commit FROM pawl.runs
      WHERE project_id = $1::integer AND starts_with(left(commit, 64), left($2::text, 64)) AND starts_with(commit, $2))";
  return sorted_texts(transaction.query(kSql, find_project(transaction, project), prefix));
}

std::vector<std::string> Store::projects() {
  return sorted_texts(Transaction(database(), Access::read).query("SELECT name FROM pawl.projects"));
}

std::vector<std::string> Store::case_names(const std::string& project) {
  Transaction transaction(database(), Access::read);
  return sorted_texts(transaction.query("SELECT DISTINCT name FROM pawl.cases WHERE project_id = $1::integer",
                                        find_project(transaction, project)));
}

std::vector<std::string> Store::hardware_names(const std::string& project) {
  Transaction transaction(database(), Access::read);
  return joined_names(transaction.query("SELECT name FROM pawl.hardware WHERE project_id = $1::integer",
                                        find_project(transaction, project)),
                      aliases_);
}

std::string start_private_store(const fs::path& home) {
  PrivateServer server(home);
  const Store migrated({.home = home});
  return server.keep_running();
}

}  // namespace pawl::store
