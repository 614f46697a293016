// This file decides whether a failed request is tried again, and how long to wait first.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/text/clock.h"
#include "regress/notify/http.h"

namespace pawl::notify {

[[nodiscard]] bool is_rate_limit(const HttpReply& reply);

// Returns how long to wait after `reply` and `earlier` retries, or nothing if the reply is final.
[[nodiscard]] std::optional<Seconds> retry_delay(const HttpReply& reply, int earlier, Timestamp time);

// All the requests of one job share one Retries, and so one limit on tries and on waiting.
class Retries {
 public:
  explicit Retries(std::string server) : server_(std::move(server)) {}

  // Waits and returns true if the request deserves another try; false if the reply is final.
  // Throws EnvironmentError once the tries or the time for waiting are used up.
  [[nodiscard]] bool wait_after(const HttpReply& reply);

  // Waits or throws as wait_after does, after a failure outside HTTP that may pass.
  void wait_after_failure(const std::string& failure);

 private:
  void wait(const std::string& cause, Seconds delay);

  std::string server_;
  int count_ = 0;
  Seconds waited_{0};
};

}  // namespace pawl::notify
