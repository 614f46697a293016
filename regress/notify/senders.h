// This file declares one function for each type of receiver, and what they share. Other folders call
// `deliver`.
#pragma once

#include <string>
#include <vector>

#include "regress/notify/github/issues.h"

namespace pawl::notify {

Delivery deliver_slack(const Receiver& receiver, const Notice& notice, bool dry_run);
Delivery deliver_webhook(const Receiver& receiver, const Notice& notice, bool dry_run);
Delivery deliver_mail(const Receiver& receiver, const Notice& notice, bool dry_run);

// Returns the value of the receiver's variable. Throws InputError if the variable is unset.
[[nodiscard]] std::string secret_url(const Receiver& receiver);

// Posts with retries. No message names any part of the URL, as some services put the secret in the host.
Delivery post_to_secret_url(const Receiver& receiver, const std::string& json,
                            const std::vector<std::string>& headers, bool dry_run);

// Sends whole lines that end in CRLF to the receiver's recipients, with retries. It warns if the server
// refuses some of them. Throws InputError for a wrong URL, and EnvironmentError.
void send_mail(const Receiver& receiver, const std::string& message);

}  // namespace pawl::notify
