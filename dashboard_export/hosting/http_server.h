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
  Stopwatch since_asked;
};

struct ApiReply {
  ApiReply(std::string text, int code = 200)  // NOLINT(google-explicit-constructor): a document is a reply
      : json(std::make_shared<const std::string>(std::move(text))), status(code) {}

  std::shared_ptr<const std::string> json;  // Many requests share one large document.
  int status;
};

// Slow work is left to this function, which the request's own thread calls. It must not throw.
using ApiAnswer = std::function<ApiReply()>;

class HttpServer {
 public:
  // Binds the port. Throws EnvironmentError.
  explicit HttpServer(ServerAddress address);
  ~HttpServer();

  [[nodiscard]] std::string url() const;
  // Calls `answer` on this thread for each request, until `answer` throws or an interrupt comes.
  [[noreturn]] void run(const std::function<ApiAnswer(const ApiRequest&)>& answer);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace pawl::dashboard
