// This file posts the whole notice as JSON, for programs.
#include <nlohmann/json.hpp>

#include "core/text/json.h"
#include "regress/notify/senders.h"

namespace pawl::notify {

Delivery deliver_webhook(const Receiver& receiver, const Notice& notice, bool dry_run) {
  using Json = nlohmann::ordered_json;
  constexpr int kWebhookVersion = 1;
  const std::string id = notice_id(notice);
  const Json body{{"pawl", kWebhookVersion},
                  {"id", id},
                  {"alert", notice.alert},
                  {"event", kNoticeEventWords.name(notice.event)},
                  {"title", notice.title},
                  {"lines", notice.lines},
                  {"series", Json::parse(report::render_table(notice.series, Format::json))},
                  {"url", notice.url.empty() ? Json() : Json(notice.url)},
                  {"dashboard_url", notice.dashboard_url.empty() ? Json() : Json(notice.dashboard_url)},
                  {"data", notice.json.empty() ? Json::object() : Json::parse(notice.json)}};
  return post_to_secret_url(receiver, dump_json(body), {"Idempotency-Key: " + id}, dry_run);
}

}  // namespace pawl::notify
