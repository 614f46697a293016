#include "dashboard_export/hosting/http_server.h"

#include <fmt/core.h>
#include <httplib.h>
#include <condition_variable>
#include <deque>
#include <future>

#include "core/error.h"
#include "core/io/files.h"
#include "core/process/interrupt.h"
#include "core/text/text.h"
#include "dashboard_export/documents/documents.h"
#include "dashboard_export/hosting/site_files.h"

namespace pawl::dashboard {
namespace {

constexpr std::string_view kApiRoot = "/api/v1/";
constexpr std::chrono::milliseconds kPause{50};
// An idle connection keeps its thread, and a browser opens six.
constexpr std::size_t kThreads = 64;
constexpr const char* kPolicy =
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
    "frame-ancestors 'none'";

std::string media_type(const fs::path& name) {
  static const TextMap types{{".html", "text/html"},
                             {".css", "text/css"},
                             {".js", "text/javascript"},
                             {".svg", "image/svg+xml"},
                             {".json", "application/json"}};
  const auto found = types.find(name.extension());
  return (found == types.end() ? "text/plain" : found->second) + "; charset=utf-8";
}

// The content goes through a provider, so that cpp-httplib does not compress it: Brotli takes seconds for a
// megabyte.
void send(httplib::Response& response, const ApiReply& reply, const fs::path& name = "reply.json") {
  response.status = reply.status;
  if (reply.json->empty()) return;
  response.set_content_provider(
      reply.json->size(), media_type(name),
      [body = reply.json](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        return offset < body->size() &&
               sink.write(body->data() + offset, std::min(length, body->size() - offset));
      });
}

void refuse(httplib::Response& response, int status, const std::string& message) {
  send(response, {error_document(message), status});
}

}  // namespace

struct HttpServer::Parts {
  struct Question {
    ApiRequest request;
    std::promise<ApiAnswer> reply;
  };

  ServerAddress address;
  httplib::Server server;
  int socket = -1;
  std::future<bool> listening;
  std::mutex mutex;
  std::condition_variable asked;
  std::deque<Question> questions;
  bool is_stopping = false;

  ApiReply ask(ApiRequest request) {
    std::promise<ApiAnswer> promise;
    std::future<ApiAnswer> reply = promise.get_future();
    {
      const std::scoped_lock lock(mutex);
      if (!is_stopping) questions.push_back({std::move(request), std::move(promise)});
    }
    promise = {};
    asked.notify_one();
    try {
      return reply.get()();
    } catch (const std::future_error&) {
      return {error_document("pawl serve is stopping"), 503};
    }
  }

  std::optional<Question> next_question() {
    std::unique_lock lock(mutex);
    if (!asked.wait_for(lock, kPause, [&] { return !questions.empty(); })) return std::nullopt;
    Question question = std::move(questions.front());
    questions.pop_front();
    return question;
  }

  void handle(const httplib::Request& request, httplib::Response& response) {
    const std::string host = request.get_header_value("Host");
    if (!is_allowed_host(host, address)) {
      return refuse(response, 403,
                    fmt::format("the host '{}' is unknown here; give it to pawl serve --allow-host", host));
    }
    if (request.method != "GET" && request.method != "HEAD") {
      response.set_header("Allow", "GET, HEAD");
      return refuse(response, 405, "pawl serve only reads; use GET");
    }
    if (request.path.starts_with(kApiRoot))
      return send(response, ask({request.path.substr(kApiRoot.size()),
                                 {request.params.begin(), request.params.end()}}));
    const std::string name = request.path.size() <= 1 ? "index.html" : request.path.substr(1);
    if (name == kSourceScript) return send(response, source_script(""), name);
    const auto file = site_files().find(name);
    if (file == site_files().end())
      return refuse(response, 404, "there is no such page; the dashboard is at /");
    send(response, std::string(file->second), name);
  }
};

HttpServer::HttpServer(ServerAddress address) : parts_(std::make_unique<Parts>()) {
  httplib::Server& server = parts_->server;
  // NOLINTNEXTLINE(cppcoreguidelines-owning-memory): the library takes it over
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // The library's default, SO_REUSEPORT, would let two servers share a port with no error.
  server.set_socket_options([this](int socket) {
    parts_->socket = socket;
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true);
  // A connection carries one request, or the unread body of a refused request would be taken for the next.
  server.set_keep_alive_max_count(1);
  server.set_keep_alive_timeout(1);
  server.set_default_headers({{"Content-Security-Policy", kPolicy},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"Accept-Ranges", "none"},
                              {"Cache-Control", "no-cache"}});
  server.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
    // The library would cut every reply to the requested range, even to a range beyond the reply's end.
    const_cast<httplib::Request&>(request).ranges.clear();  // NOLINT(cppcoreguidelines-pro-type-const-cast)
    parts_->handle(request, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  errno = 0;
  const int port = address.port == 0                                 ? server.bind_to_any_port(address.host)
                   : server.bind_to_port(address.host, address.port) ? address.port
                                                                     : -1;
  if (port < 0) {
    const bool is_about_port = errno == EADDRINUSE || errno == EACCES;
    throw EnvironmentError(
        fmt::format("cannot listen on port {} of {}: {}", address.port, address.host,
                    is_about_port ? system_error_text() + "; choose another --port, or 0 for any that is free"
                                  : "this machine has no such address; check --host"));
  }
  // The library lets five connections wait, and a client that finds no room tries again a second later.
  listen(parts_->socket, SOMAXCONN);
  address.port = port;
  parts_->address = std::move(address);
}

HttpServer::~HttpServer() {
  {
    const std::scoped_lock lock(parts_->mutex);
    parts_->is_stopping = true;
    parts_->questions.clear();
  }
  if (!parts_->listening.valid()) return;
  // The library ignores stop() until it has begun to listen.
  while (!parts_->server.is_running() && parts_->listening.wait_for(kPause) != std::future_status::ready) {
  }
  parts_->server.stop();
  parts_->listening.wait();
}

std::string HttpServer::url() const {
  const std::string& host = parts_->address.host;
  return fmt::format("http://{}:{}/", host.find(':') == std::string::npos ? host : "[" + host + "]",
                     parts_->address.port);
}

void HttpServer::run(const std::function<ApiAnswer(const ApiRequest&)>& answer) {
  parts_->listening = std::async(std::launch::async, [this] { return parts_->server.listen_after_bind(); });
  while (parts_->listening.wait_for(Seconds::zero()) != std::future_status::ready) {
    throw_if_interrupted();
    if (auto question = parts_->next_question()) question->reply.set_value(answer(question->request));
  }
  throw EnvironmentError(fmt::format("{} no longer takes connections; start pawl serve again", url()));
}

}  // namespace pawl::dashboard
