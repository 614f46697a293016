// This file keeps pawl's one comment on a pull request up to date.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "regress/notify/github/api.h"

namespace pawl::notify {

// Whether the existing comment with this body is to be left as it is.
using MustStay = std::function<bool(const std::string& body)>;

// Updates the comment that has this token's author and starts with the first line of `body`, its
// marker, or else creates one. Returns the comment's web address, or nothing if it had to stay.
// Throws EnvironmentError.
std::optional<std::string> upsert_comment(const GitHubTarget& target, int pr, const std::string& body,
                                          const MustStay& must_stay);

}  // namespace pawl::notify
