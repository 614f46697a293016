// This file has what the receivers share in wording a notice.
#pragma once

#include <functional>
#include <string>

#include "regress/notify/notice.h"

namespace pawl::notify {

// Returns the notice with each text on one line of bounded length, and with links that need no escaping.
// Lines and rows are dropped, and counted in a last line, until the notice `fits`.
[[nodiscard]] Notice abridged(const Notice& notice, const std::function<bool(const Notice&)>& fits);

// Equal notices have equal ids, so that a receiver can tell a repeat.
[[nodiscard]] std::string notice_id(const Notice& notice);

}  // namespace pawl::notify
