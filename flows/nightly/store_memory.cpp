#include "flows/nightly/store_memory.h"

#include <algorithm>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/nightly/issue_memory.h"
#include "regress/store/queries/timeline.h"

namespace pawl::flows {
namespace {

// An issue that is ahead of the store replaces the stored alert, and an issue that a person has closed
// acknowledges it. Returns the alerts that were replaced or added, each with its `undelivered` receivers.
std::vector<judge::Alert> adopt_issues(const std::vector<judge::Alert>& issues,
                                       std::vector<judge::Alert>& alerts) {
  std::vector<judge::Alert> adopted;
  for (const judge::Alert& issue : issues) {
    const auto found =
        std::ranges::find_if(alerts, [&](const judge::Alert& alert) { return alert.id == issue.id; });
    const bool is_stored = found != alerts.end();
    const bool is_ahead = is_stored
                              ? !found->is_closed() && (issue.is_closed() || issue.revision > found->revision)
                              : !issue.is_closed();
    if (is_ahead) {
      const int revision = std::max(issue.revision, is_stored ? found->revision + 1 : 0);
      judge::Alert& stored = is_stored ? *found : alerts.emplace_back();
      stored = issue;
      stored.revision = revision;
      adopted.push_back(stored);
      stored.undelivered.clear();
    } else if (is_stored && found->state == judge::AlertState::open &&
               issue.state == judge::AlertState::acknowledged) {
      found->state = issue.state;
      found->reason = issue.reason;
    }
  }
  return adopted;
}

// Records the notices of an adopted alert that have already been sent, so that they are not sent again.
void record_deliveries(const judge::Alert& alert, const Announcer& announcer, store::AlertStore& stored) {
  for (const std::string& name : announcer.receivers_for(alert)) {
    // A closed alert's issue stays open until every receiver has heard, so that issue has yet to be closed.
    const bool is_owed =
        contains(alert.undelivered, name) || (alert.is_closed() && !alert.undelivered.empty() &&
                                              keeps_issues(receiver_named(announcer.receivers(), name, {})));
    if (!is_owed) stored.mark_delivered(alert, name);
  }
}

}  // namespace

bool StoreMemory::load() {
  if (!history_.use([&](store::Store& store) { alerts_ = store::AlertStore(store, project_).read(); }))
    return false;
  try {
    if (announcer_.uses_issues()) issues_ = alerts_from_issues();
  } catch (const Error& error) {
    warn(error.what());
  }
  adopt_issues(issues_, alerts_);
  return true;
}

bool StoreMemory::update(const Edit& edit) {
  if (announcer_.is_dry_run()) {
    edit(alerts_);
    return true;
  }
  return history_.use([&](store::Store& store) {
    store::AlertStore stored(store, project_);
    std::vector<judge::Alert> adopted;
    alerts_ = stored.update([&](std::vector<judge::Alert>& current) {
      adopted = adopt_issues(issues_, current);
      edit(current);
    });
    issues_.clear();
    for (const judge::Alert& alert : adopted) record_deliveries(alert, announcer_, stored);
  });
}

void StoreMemory::announce() {
  history_.use([&](store::Store& store) {
    store::AlertStore stored(store, project_);
    deliver(stored);
    if (!announcer_.is_dry_run()) store::mark_reported(store, timeline_);
  });
}

// Sends each notice that is due, and gives the alerts the addresses of their new issues.
void StoreMemory::deliver(store::AlertStore& stored) {
  auto deliveries = stored.deliveries();
  TextMap new_urls;
  for (judge::Alert& alert : alerts_) {
    const std::vector<std::string> names = announcer_.receivers_for(alert);
    for (const Receiver& receiver : announcer_.receivers()) {
      const judge::DeliveryRecord& record = deliveries[{alert.id, receiver.name}];
      // A receiver that heard of an alert also hears of its end, whatever the rules say now.
      if (!judge::is_due(alert, record) || !(alert.is_closed() || contains(names, receiver.name))) continue;
      const auto attempt = [&](judge::Alert current, const judge::DeliveryRecord& so_far) {
        if (current.url.empty()) current.url = alert.url;
        const bool arrived = announcer_.send(receiver, current, event_for(current, so_far.revision));
        if (current.url != alert.url) new_urls[alert.id] = alert.url = current.url;
        return arrived;
      };
      if (announcer_.is_dry_run()) {
        attempt(alert, record);
      } else {
        stored.deliver_if_due(alert.id, receiver.name, attempt);
      }
    }
  }
  if (new_urls.empty()) return;
  stored.update([&](std::vector<judge::Alert>& current) {
    for (judge::Alert& alert : current) {
      if (new_urls.contains(alert.id)) alert.url = new_urls.at(alert.id);
    }
  });
}

}  // namespace pawl::flows
