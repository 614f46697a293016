#include "regress/notify/retry.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/io/log.h"
#include "core/process/interrupt.h"
#include "core/text/text.h"

namespace pawl::notify {
namespace {

constexpr int kMostRetries = 4;
constexpr Seconds kLongestTotalWait{300};
constexpr Seconds kFirstDelay{0.5};
// GitHub asks for a wait of at least a minute after a rate limit that names no time.
constexpr Seconds kFirstLimitDelay{60};
// This bound keeps the delay of a wild header within what a message can print.
constexpr double kLongestDelaySeconds = 86'400;

bool is_used_up(const HttpReply& reply) { return reply.header("x-ratelimit-remaining") == "0"; }

std::optional<double> requested_seconds(const HttpReply& reply, Timestamp time) {
  if (const auto seconds = parse_number(reply.header("retry-after"))) return seconds;
  const std::optional<double> reset = parse_number(reply.header("x-ratelimit-reset"));
  if (!reset || !is_used_up(reply)) return std::nullopt;
  // The reset is in whole seconds, and the clocks differ a little.
  return *reset + 1 - Seconds(time.time_since_epoch()).count();
}

}  // namespace

bool is_rate_limit(const HttpReply& reply) {
  if (reply.status != 403) return reply.status == 429;
  return !reply.header("retry-after").empty() || is_used_up(reply) ||
         lower(reply.body).find("rate limit") != std::string::npos;
}

std::optional<Seconds> retry_delay(const HttpReply& reply, int earlier, Timestamp time) {
  const bool limited = is_rate_limit(reply);
  if (!limited && reply.status != 0 && reply.status != 408 && reply.status < 500) return std::nullopt;
  if (const std::optional<double> seconds = requested_seconds(reply, time)) {
    return Seconds(std::clamp(*seconds, kFirstDelay.count(), kLongestDelaySeconds));
  }
  return (limited ? kFirstLimitDelay : kFirstDelay) * std::exp2(earlier);
}

bool Retries::wait_after(const HttpReply& reply) {
  const std::optional<Seconds> delay = retry_delay(reply, count_, now());
  if (!delay) return false;
  const std::string cause = fmt::format("{} {} ({})", server_,
                                        is_rate_limit(reply) ? "applies its rate limit"
                                        : reply.status == 0  ? "gave no answer"
                                                             : "failed",
                                        reply.describe());
  wait(cause, *delay);
  return true;
}

void Retries::wait_after_failure(const std::string& failure) {
  wait(fmt::format("{} failed ({})", server_, failure), kFirstDelay * std::exp2(count_));
}

void Retries::wait(const std::string& cause, Seconds delay) {
  if (waited_ + delay > kLongestTotalWait) {
    throw EnvironmentError(fmt::format("{}; try again in {}", cause, format_duration(delay)));
  }
  if (count_ == kMostRetries) {
    throw EnvironmentError(
        fmt::format("{} after {} retries; check the URL and the network, or try again later", cause, count_));
  }
  inform(fmt::format("{}; trying again in {}", cause, format_duration(delay)));
  sleep_unless_interrupted(delay);
  ++count_;
  waited_ += delay;
}

}  // namespace pawl::notify
