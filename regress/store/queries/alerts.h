// A project's alerts, and their deliveries. Any number of jobs may use the store at once.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "regress/judge/alerts/alerts.h"
#include "regress/store/store.h"

namespace pawl::store {

class AlertStore {
 public:
  AlertStore(Store& store, std::string project) : store_(store), project_(std::move(project)) {}

  // Returns every alert that is not closed, and the newest closed alerts, oldest first.
  [[nodiscard]] std::vector<judge::Alert> read();
  // `change` may edit and append alerts, while other jobs wait. Returns the alerts as they were stored.
  std::vector<judge::Alert> update(const std::function<void(std::vector<judge::Alert>&)>& change);

  // Returns every delivery record, by the alert's id and the receiver's name.
  [[nodiscard]] std::map<std::pair<std::string, std::string>, judge::DeliveryRecord> deliveries();
  // Calls `attempt` with the alert as it is now, if a notice is due, and records whether the notice arrived.
  // Another job waits meanwhile, and then finds nothing due.
  void deliver_if_due(const std::string& alert, const std::string& receiver,
                      const std::function<bool(const judge::Alert&, const judge::DeliveryRecord&)>& attempt);
  // Records a notice that a job without the database has already sent.
  void mark_delivered(const judge::Alert& alert, const std::string& receiver);

 private:
  Store& store_;
  std::string project_;
};

}  // namespace pawl::store
