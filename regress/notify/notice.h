// A Notice is what is said about an alert, in a form that suits every receiver.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/text/did_you_mean.h"
#include "regress/report/table.h"

namespace pawl::notify {

enum class NoticeEvent { opened, updated, closed };
inline constexpr EnumWords<NoticeEvent, 3> kNoticeEventWords{"event", {"opened", "updated", "closed"}};

// This prefix starts the `alert` of a notice that only tries a receiver out.
inline constexpr std::string_view kTestAlert = "test-";

// A notice's text is plain and may quote users' text, so each receiver makes it harmless in its own way.
struct Notice {
  std::string alert;  // The alert's id, made of letters, digits and dashes.
  NoticeEvent event = NoticeEvent::opened;
  std::string title;
  std::vector<std::string> lines;
  report::Table series;
  std::string url;            // Where to read more; may be empty.
  std::string json;           // The alert as a JSON object, for programs.
  std::string dashboard_url;  // The alert's worst series on the dashboard; may be empty.
};

// Returns the notice with each text on one line of bounded length, and with links that need no escaping.
// Lines and rows are dropped, and counted in a last line, until the notice `fits`.
[[nodiscard]] Notice abridged(const Notice& notice, const std::function<bool(const Notice&)>& fits);

// Equal notices have equal ids, so that a receiver can tell a repeat.
[[nodiscard]] std::string notice_id(const Notice& notice);

}  // namespace pawl::notify
