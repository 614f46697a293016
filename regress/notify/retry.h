#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/text/clock.h"
#include "regress/notify/http.h"

namespace pawl::notify {

[[nodiscard]] bool is_rate_limit(const HttpReply& reply);

// How long to wait after `reply`, with `earlier` retries gone before. Empty if the reply is final.
[[nodiscard]] std::optional<Seconds> retry_delay(const HttpReply& reply, int earlier, Timestamp time);

// The patience that all the requests of one job share.
class Retries {
 public:
  explicit Retries(std::string server) : server_(std::move(server)) {}

  // Waits and returns true if the request deserves another try; false if the reply is final.
  // Throws EnvironmentError once the tries or the time for waiting are used up.
  [[nodiscard]] bool wait_after(const HttpReply& reply);

  // The same for a failure outside HTTP that may pass.
  void wait_after_failure(const std::string& failure);

 private:
  void wait(const std::string& cause, Seconds delay);

  std::string server_;
  int count_ = 0;
  Seconds waited_{0};
};

}  // namespace pawl::notify
