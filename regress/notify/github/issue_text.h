// An alert's issue as text: Markdown for people, below a hidden first line for pawl.
#pragma once

#include <optional>
#include <string>

#include "regress/notify/github/issues.h"

namespace pawl::notify {

[[nodiscard]] std::string issue_title(const Notice& notice);
[[nodiscard]] std::string issue_body(const Notice& notice);
// Replaces the body's hidden line by that of a newer notice, and leaves the visible text as it is.
[[nodiscard]] std::string with_hidden_line(const std::string& body, const Notice& notice);

// The comment's first line depends only on the alert, so a comment that was already posted can be found.
[[nodiscard]] std::string closing_comment(const Notice& notice);

// Returns the id of the alert that an issue's body names, or an empty text for any other issue.
[[nodiscard]] std::string alert_of(const std::string& body);
// Fills in `event`, `json` and `is_whole`. Returns false if the line is spoilt, or from a newer pawl.
[[nodiscard]] bool read_hidden_line(const std::string& body, AlertIssue& issue);

}  // namespace pawl::notify
