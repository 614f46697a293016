// This file sends a notice to a receiver of any type.
#pragma once

#include <string>

#include "core/config/receivers.h"
#include "regress/notify/notice.h"

namespace pawl::notify {

struct Delivery {
  std::string url;      // A GitHub receiver gives the web address here.
  std::string preview;  // A dry run gives what would be sent here, for the caller to print.
};

// Returns once the receiver has taken the notice. A dry run needs no secret and no network.
// Throws InputError if the receiver's variable is unset or wrong, and EnvironmentError once the
// retries are used up. Both name the receiver, and no secret.
Delivery deliver(const Receiver& receiver, const Notice& notice, bool dry_run);

}  // namespace pawl::notify
