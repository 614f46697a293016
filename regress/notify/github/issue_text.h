// An alert's issue as text: Markdown for people, below a hidden first line for pawl.
#pragma once

#include <optional>
#include <string>

#include "regress/notify/github/issues.h"

namespace pawl::notify {

[[nodiscard]] std::string issue_title(const Notice& notice);
[[nodiscard]] std::string issue_body(const Notice& notice);
// The body with the hidden line of a newer notice, and what people read left as it is.
[[nodiscard]] std::string with_hidden_line(const std::string& body, const Notice& notice);

// Its first line is the same for all notices of one alert.
[[nodiscard]] std::string closing_comment(const Notice& notice);

// The alert that a body names; empty for any other issue.
[[nodiscard]] std::string alert_of(const std::string& body);
// Fills in `event`, `json` and `is_whole`. False if the line is spoilt, or from a newer pawl.
[[nodiscard]] bool read_hidden_line(const std::string& body, AlertIssue& issue);

}  // namespace pawl::notify
