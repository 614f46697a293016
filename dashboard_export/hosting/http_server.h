// Serves the pages, and passes requests for data to one thread. No other file uses cpp-httplib.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/results/run.h"
#include "dashboard_export/hosting/server_address.h"

namespace pawl::dashboard {

struct ApiRequest {
  std::string name;  // What follows /api/v1/.
  TextMap query;
};

struct ApiReply {
  std::string json;
  int status = 200;
};

class HttpServer {
 public:
  // Binds the port. Throws EnvironmentError.
  explicit HttpServer(ServerAddress address);
  ~HttpServer();

  [[nodiscard]] std::string url() const;
  // Calls `answer` on this thread for each request, until `answer` throws or an interrupt comes.
  [[noreturn]] void run(const std::function<ApiReply(const ApiRequest&)>& answer);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace pawl::dashboard
