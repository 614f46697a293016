#include "dashboard_export/hosting/server_address.h"

#include <arpa/inet.h>
#include <algorithm>

#include "core/text/text.h"

namespace pawl::dashboard {
namespace {

bool is_numeric(const std::string& host) {
  in6_addr ignored{};
  return inet_pton(AF_INET, host.c_str(), &ignored) == 1 || inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

// Turns "Name:80" into "name", and "[::1]:80" into "::1".
std::string host_name(const std::string& text) {
  if (is_numeric(text)) return text;
  return lower(text.starts_with('[') ? text.substr(1, text.find(']') - 1) : text.substr(0, text.find(':')));
}

}  // namespace

bool is_allowed_host(const std::string& header, const ServerAddress& address) {
  const std::string host = host_name(header);
  const auto is_same = [&](const std::string& allowed) { return host_name(allowed) == host; };
  return host == "localhost" || is_numeric(host) || is_same(address.host) ||
         std::any_of(address.allowed_hosts.begin(), address.allowed_hosts.end(), is_same);
}

bool ServerAddress::is_loopback() const {
  return host == "localhost" || host == "::1" || (is_numeric(host) && host.starts_with("127."));
}

}  // namespace pawl::dashboard
