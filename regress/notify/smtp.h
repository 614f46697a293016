// This file sends mail through libcurl, always encrypted.
#pragma once

#include <string>

#include "core/config/receivers.h"

namespace pawl::notify {

// Sends whole lines that end in CRLF to the receiver's recipients, with retries. It warns if the server
// refuses some of them. Throws InputError for a wrong URL, and EnvironmentError.
void send_mail(const Receiver& receiver, const std::string& message);

}  // namespace pawl::notify
