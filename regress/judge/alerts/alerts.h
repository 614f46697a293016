// The life of an alert, as docs/alerts.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "regress/judge/alerts/level_change.h"

namespace pawl::judge {

enum class AlertState { open, acknowledged, closed };
inline constexpr EnumWords<AlertState, 3> kAlertStateWords{"state", {"open", "acknowledged", "closed"}};

// The series that moved at one commit, on any hardware.
struct Alert {
  std::string id;
  AlertState state = AlertState::open;
  int revision = 1;  // Rises with each change that receivers are told of.
  Timestamp opened;
  std::optional<Timestamp> closed;
  std::string good;  // The range that all of its series' ranges share.
  std::string bad;
  std::size_t commits = 0;         // In that range; 0 if git cannot tell.
  std::string commit;              // The one to blame, once that is known.
  std::string bisection;           // What a bisection said.
  std::string reason;              // A person's, for acknowledging or closing it.
  std::string url;                 // Its GitHub issue.
  std::vector<LevelChange> moves;  // The worst first.
  // Only where its issue is all that remembers it: the receivers that have yet to hear of its state.
  std::vector<std::string> undelivered;

  [[nodiscard]] bool is_closed() const { return state == AlertState::closed; }
  [[nodiscard]] bool has_recovered() const;
};

// Whether an alert, open or closed, already stands for this regression.
[[nodiscard]] bool is_known(const LevelChange& change, const std::vector<Alert>& alerts,
                            const OrderedCommits& line);

// Each regression that is not known joins the alert whose range it shares, or opens one.
void raise_alerts(std::vector<Alert>& alerts, std::vector<LevelChange> regressions,
                  const OrderedCommits& line, Timestamp time);

// Whether an improvement is only the end of an alert's regression.
[[nodiscard]] bool is_recovery(const LevelChange& improvement, const std::vector<Alert>& alerts,
                               const OrderedCommits& line);

// Keeps what a bisection said. `commit` is empty if it found no single one.
void blame(std::vector<Alert>& alerts, const std::string& id, const std::string& commit,
           const std::string& bisection);

// Closes the alerts whose series have all recovered.
void close_recovered(std::vector<Alert>& alerts, Timestamp time);
void close_alert(Alert& alert, Timestamp time);

// The names of the receivers that the rules give for any of its series, out of `all`.
[[nodiscard]] std::vector<std::string> receivers_of(const Alert& alert, const std::vector<AlertRule>& rules,
                                                    const std::vector<Receiver>& all);

// What a receiver has had of an alert.
struct DeliveryRecord {
  int revision = 0;
  int attempts = 0;  // One that failed may have arrived even so.
};

[[nodiscard]] bool is_due(const Alert& alert, const DeliveryRecord& record);

}  // namespace pawl::judge
