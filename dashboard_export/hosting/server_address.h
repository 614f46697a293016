// Where `pawl serve` listens, and which host names it answers to.
#pragma once

#include <string>
#include <vector>

namespace pawl::dashboard {

struct ServerAddress {
  std::string host = "127.0.0.1";
  int port = 8737;  // 0 takes any free port.
  std::vector<std::string> allowed_hosts;

  [[nodiscard]] bool is_loopback() const;
};

// Checks a request's Host header against DNS rebinding. Another site can point its own name at this machine,
// so a name must be listed; a numeric address and localhost are always safe.
[[nodiscard]] bool is_allowed_host(const std::string& header, const ServerAddress& address);

}  // namespace pawl::dashboard
