// Sending a notice to a receiver.
#pragma once

#include <string>

#include "core/config/receivers.h"
#include "regress/notify/notice.h"

namespace pawl::notify {

struct Delivery {
  std::string url;      // The web address; empty for other receivers.
  std::string preview;  // In a dry run: what would be sent, as lines for the caller to print.
};

// Returns once the receiver has taken the notice. A dry run needs no secret and no network.
// Throws InputError if the receiver's variable is unset or wrong, and EnvironmentError once the
// retries are used up. Both name the receiver, and no secret.
Delivery deliver(const Receiver& receiver, const Notice& notice, bool dry_run);

}  // namespace pawl::notify
