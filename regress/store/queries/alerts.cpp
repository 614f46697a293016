#include "regress/store/queries/alerts.h"

#include "regress/report/alert_file.h"
#include "regress/store/locks.h"
#include "regress/store/queries/identity.h"

namespace pawl::store {
namespace {

// The commits that a nightly looks back over cannot have raised nearly this many alerts.
constexpr int kRememberedAlerts = 1000;

std::vector<judge::Alert> select_alerts(Transaction& transaction, int project) {
  constexpr const char* kSql = R"(
      SELECT document FROM pawl.alerts
      WHERE project_id = $1::integer AND (state <> 'closed' OR id IN (
        SELECT id FROM pawl.alerts WHERE project_id = $1 ORDER BY id DESC LIMIT $2::integer))
      ORDER BY id)";
  std::vector<judge::Alert> alerts;
  for (ResultRow& row : transaction.query(kSql, project, kRememberedAlerts))
    alerts.push_back(report::parse_alert(row.text(), "a stored alert"));
  return alerts;
}

// Locks the delivery's row until the transaction ends. Returns the alert's row id, and the delivery record.
std::pair<int, judge::DeliveryRecord> claim(Transaction& transaction, const std::string& project,
                                            const std::string& alert, const std::string& receiver) {
  constexpr const char* kSql = R"(
      INSERT INTO pawl.deliveries (alert_id, receiver)
      SELECT id, $3::text FROM pawl.alerts WHERE project_id = $1::integer AND name = $2::text
      ON CONFLICT (alert_id, receiver) DO UPDATE SET attempts = deliveries.attempts
      RETURNING alert_id, revision, attempts)";
  ResultRow row = transaction.query(kSql, find_project(transaction, project), alert, receiver).at(0);
  const int id = row.integer();
  return {id, judge::DeliveryRecord{row.integer(), row.integer()}};
}

void record_attempt(Transaction& transaction, int alert, const std::string& receiver, int arrived_revision) {
  transaction.query(R"(
      UPDATE pawl.deliveries
      SET attempts = attempts + 1, revision = greatest(revision, $3::integer),
          delivered_at = CASE WHEN $3 > revision THEN now() ELSE delivered_at END
      WHERE alert_id = $1::integer AND receiver = $2::text)",
                    alert, receiver, arrived_revision);
  transaction.commit();
}

}  // namespace

std::vector<judge::Alert> AlertStore::read() {
  Transaction transaction(store_.database(), Access::read);
  return select_alerts(transaction, find_project(transaction, project_));
}

std::vector<judge::Alert> AlertStore::update(const std::function<void(std::vector<judge::Alert>&)>& change) {
  Transaction transaction(store_.database(), Access::write);
  const int project = find_project(transaction, project_);
  transaction.lock(alert_lock(project));
  std::vector<judge::Alert> alerts = select_alerts(transaction, project);
  std::vector<std::string> before;
  before.reserve(alerts.size());
  for (const judge::Alert& alert : alerts) before.push_back(report::alert_text(alert));
  change(alerts);
  for (std::size_t i = 0; i < alerts.size(); ++i) {
    const std::string document = report::alert_text(alerts[i]);
    if (i < before.size() && document == before[i]) continue;
    transaction.query(R"(
        INSERT INTO pawl.alerts (project_id, name, state, document) VALUES ($1::integer, $2::text, $3::text, $4::text)
        ON CONFLICT (project_id, name) DO UPDATE SET state = excluded.state, document = excluded.document)",
                      project, alerts[i].id, judge::kAlertStateWords.name(alerts[i].state), document);
  }
  transaction.commit();
  return alerts;
}

std::map<std::pair<std::string, std::string>, judge::DeliveryRecord> AlertStore::deliveries() {
  Transaction transaction(store_.database(), Access::read);
  constexpr const char* kSql = R"(
      SELECT name, receiver, revision, attempts FROM pawl.alerts JOIN pawl.deliveries ON alert_id = id
      WHERE project_id = $1::integer)";
  std::map<std::pair<std::string, std::string>, judge::DeliveryRecord> all;
  for (ResultRow& row : transaction.query(kSql, find_project(transaction, project_))) {
    const std::pair<std::string, std::string> key{row.text(), row.text()};
    all[key] = {row.integer(), row.integer()};
  }
  return all;
}

void AlertStore::deliver_if_due(
    const std::string& alert, const std::string& receiver,
    const std::function<bool(const judge::Alert&, const judge::DeliveryRecord&)>& attempt) {
  Transaction transaction(store_.database(), Access::write);
  // A receiver may make us wait for minutes. A lock, unlike a lease, ends with a job that is killed.
  transaction.query(
      "SET LOCAL idle_in_transaction_session_timeout = '20min'; SET LOCAL lock_timeout = '20min'");
  const auto [id, record] = claim(transaction, project_, alert, receiver);
  const judge::Alert current = report::parse_alert(
      transaction.query("SELECT document FROM pawl.alerts WHERE id = $1::integer", id).at(0).text(),
      "a stored alert");
  if (!judge::is_due(current, record)) return;
  record_attempt(transaction, id, receiver, attempt(current, record) ? current.revision : 0);
}

void AlertStore::mark_delivered(const judge::Alert& alert, const std::string& receiver) {
  Transaction transaction(store_.database(), Access::write);
  record_attempt(transaction, claim(transaction, project_, alert.id, receiver).first, receiver,
                 alert.revision);
}

}  // namespace pawl::store
