#include "tests/fuzz/targets/requests.h"

#include <pawl/benchmark.h>
#include <sys/socket.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "core/io/files.h"
#include "core/text/text.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {
namespace {

// This benchmark reads every kind of parameter, and ends a request for any number of iterations soon.
void fuzzed_case(sdk::State& state) {
  constexpr int kMostCalls = 50;
  state.bytes(static_cast<double>(state.integer("n")));
  state.flops(state.number("x") * static_cast<double>(state.shape("shape", 2).back()));
  if (state.flag("skip")) state.skip(state.text("n"));
  int calls = 0;
  state.measure([&] {
    if (++calls > kMostCalls) throw std::runtime_error("that is enough");
  });
}

std::vector<std::string> messages_at(const FileDescriptor& socket) {
  std::vector<std::string> messages;
  std::string block(1 << 16, '\0');
  for (ssize_t size = 0; (size = recv(socket.get(), block.data(), block.size(), MSG_DONTWAIT)) > 0;)
    messages.push_back(block.substr(0, size));
  return messages;
}

}  // namespace

// Requests are sent as packets, so they are read one at a time, as if each waited for its reply.
void serve_requests(const std::string& bytes) {
  constexpr std::size_t kMostRequests = 16;
  constexpr std::size_t kLongestRequest = 4000;
  [[maybe_unused]] static const sdk::Benchmark registered = sdk::add_benchmark("case", fuzzed_case)
                                                                .option("n", 1)
                                                                .option("x", 1)
                                                                .option("shape", "1x1")
                                                                .option("skip", "false");
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) == 0, "there is a socket");
  const FileDescriptor own_end(ends[0]);
  const FileDescriptor workers_end(ends[1]);
  std::vector<std::string> requests = split(bytes, '\n');
  requests.resize(std::min(requests.size(), kMostRequests));
  requests.insert(requests.end(), {R"({"request": "finish"})", R"({"request": "quit"})"});
  for (const std::string& request : requests) {
    const std::string line = request.substr(0, kLongestRequest) + '\n';
    require(send(own_end.get(), line.data(), line.size(), MSG_DONTWAIT) > 0, "the socket has room");
  }
  setenv("PAWL_WORKER_FD", std::to_string(workers_end.get()).c_str(), 1);
  require(sdk::run_worker() == 0, "a worker ends well");
  const std::vector<std::string> replies = messages_at(own_end);
  require(replies.size() + 1 + messages_at(workers_end).size() == requests.size(),
          "each request has one reply");
  for (const std::string& reply : replies)
    require(nlohmann::json::parse(reply).is_object() && reply.find('\n') + 1 == reply.size(),
            "a reply is a line");
}

}  // namespace pawl::fuzz
