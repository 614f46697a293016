// Where `pawl serve` listens, and by which names it may be asked.
#pragma once

#include <string>
#include <vector>

namespace pawl::dashboard {

struct ServerAddress {
  std::string host = "127.0.0.1";
  int port = 8737;  // 0: any that is free.
  std::vector<std::string> allowed_hosts;

  [[nodiscard]] bool is_loopback() const;
};

// A page of another site can point its own name at this machine, but not an address or localhost.
[[nodiscard]] bool is_allowed_host(const std::string& header, const ServerAddress& address);

}  // namespace pawl::dashboard
