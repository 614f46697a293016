// What the receivers share in wording a notice.
#pragma once

#include <functional>
#include <string>

#include "regress/notify/notice.h"

namespace pawl::notify {

// The notice with each text on one line of bounded length, and a link that needs no escaping. Lines and
// rows are dropped, and counted in a last line, until it `fits`.
[[nodiscard]] Notice abridged(const Notice& notice, const std::function<bool(const Notice&)>& fits);

// The same for the same notice, so that a receiver can tell a repeat.
[[nodiscard]] std::string notice_id(const Notice& notice);

}  // namespace pawl::notify
