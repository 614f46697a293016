// What is said about an alert, in a form that suits every receiver.
#pragma once

#include <string>

#include "core/text/did_you_mean.h"
#include "regress/report/table.h"

namespace pawl::notify {

enum class NoticeEvent { opened, updated, closed };
inline constexpr EnumWords<NoticeEvent, 3> kNoticeEventWords{"event", {"opened", "updated", "closed"}};

// Starts the `alert` of a notice that only tries a receiver out.
inline constexpr std::string_view kTestAlert = "test-";

// Its text is plain and may quote users' text: each receiver makes that harmless in its own way.
struct Notice {
  std::string alert;  // The same in all notices of one alert, and no other's: letters, digits and dashes.
  NoticeEvent event = NoticeEvent::opened;
  std::string title;
  std::vector<std::string> lines;
  report::Table series;
  std::string url;            // Where to read more; may be empty.
  std::string json;           // The alert as a JSON object, for programs.
  std::string dashboard_url;  // Its worst series there; may be empty.
};

}  // namespace pawl::notify
