#include "runner/measure/worker.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "core/io/files.h"
#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/process/secrets.h"
#include "core/results/result_file.h"
#include "core/text/text.h"
#include "runner/machine/hardware.h"

namespace pawl::runner {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kChannelDescriptor = 3;
constexpr std::size_t kLongestReply = std::size_t{64} << 20;
constexpr Seconds kTimeToQuit{2};

// A warning about the machine would otherwise be printed for every case.
void warn_once(const std::string& message) {
  static std::set<std::string> said;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (said.insert(message).second) warn(message);
}

}  // namespace

std::string with_last_output(const std::string& cause, const std::string& printed) {
  const std::string said = join(split(last_lines(printed, 3), '\n'), " | ");
  return said.empty() ? cause : fmt::format("{}; its last output: {}", cause, said);
}

Worker::Worker(Command command, Seconds timeout) : timeout_(timeout) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw EnvironmentError("cannot make a socket for the worker: " + system_error_text());
  }
  channel_ = FileDescriptor(ends[0]);
  const FileDescriptor workers_end(ends[1]);
  Pipe output;
  command.environment["PAWL_WORKER_FD"] = std::to_string(kChannelDescriptor);
  const auto set_default = [&](const std::string& name, const std::string& value) {
    if (!environment_variable(name)) command.environment.emplace(name, value);
  };
  // A copy of the Python SDK that pip has installed does not carry this library.
  set_default("PAWL_GPU_LIBRARY", (program_folder().parent_path() / "lib/pawl/libpawl-gpu.so").string());
  // OpenMP sees the host's processors, not a container's quota.
  set_default("OMP_NUM_THREADS", std::to_string(usable_cores()));
  // Threads are bound to cores. Beside a busy process, two unbound threads end up on one core, where each
  // spins while the other cannot run. Under a quota nothing is bound, as every container would pick the
  // host's first processors.
  if (!has_core_quota()) set_default("OMP_PROC_BIND", "true");
  child_.emplace(command, std::map<int, int>{{STDOUT_FILENO, output.write.get()},
                                             {STDERR_FILENO, output.write.get()},
                                             {kChannelDescriptor, workers_end.get()}});
  output_ = std::move(output.read);
}

void Worker::restart_clock(Seconds timeout) {
  timeout_ = timeout;
  spent_ = Seconds::zero();
  printed_.clear();
}

JsonValue Worker::list() { return ask("list", {}); }

JsonValue Worker::prepare(const CaseId& id, const std::string& key, Measure measure, Purpose purpose) {
  Json request{{"measure", kMeasureWords.name(measure)}, {"paired", purpose == Purpose::paired_round}};
  if (purpose == Purpose::outputs) request["warm"] = true;
  write_case_id(id, request);
  if (!key.empty()) request["key"] = key;
  return ask("prepare", std::move(request));
}

JsonValue Worker::check() { return ask("check", {}); }

JsonValue Worker::outputs(const fs::path& file) { return ask("outputs", {{"file", file.string()}}); }

bool Worker::fork() { return ask("fork", {}).flag_at("forked"); }

void Worker::join() { ask("join", {}); }

Batch Worker::run_batch(std::uint64_t iterations) {
  const Stopwatch watch;
  const Seconds measured(ask("sample", {{"iterations", iterations}}).at("ns").number() / 1e9);
  if (!(measured >= Seconds::zero())) throw CaseEnded(Status::failed, "the worker's sample is not a time");
  return {measured, watch.elapsed()};
}

bool Worker::memory_fits_both() {
  // Set-up often needs more than it keeps, and the other side may have grown.
  constexpr double kMargin = 1.25;
  send("memory", {});
  const JsonValue reply = JsonValue::parse(receive_line(), "the worker's reply to 'memory'");
  const std::optional<double> available = reply.number_at("available");
  return !available || *available >= kMargin * reply.number_at("resident").value_or(0);
}

double Worker::count(int iterations) {
  return std::max(1.0, ask("count", {{"iterations", iterations}}).number_at("iterations").value_or(1));
}

JsonValue Worker::look(int iterations) { return ask("look", {{"iterations", iterations}}); }

JsonValue Worker::probe(Seconds length, bool with_heap) {
  return ask("probe", {{"seconds", length.count()}, {"heap", with_heap}});
}

JsonValue Worker::profile(int iterations, bool with_trace, bool with_memory) {
  // Profiling gets a whole timeout of its own, so that it cannot make a case time out that only just fits.
  const Seconds spent = std::exchange(spent_, Seconds::zero());
  send("profile", {{"iterations", iterations}, {"trace", with_trace}, {"memory", with_memory}});
  std::string reply = receive_line();
  spent_ = spent;
  return JsonValue::parse(std::move(reply), "the worker's reply to 'profile'");
}

JsonValue Worker::finish() { return ask("finish", {}); }

void Worker::quit() {
  send("quit", {});
  for (const Stopwatch watch; !child_->has_exited() && watch.elapsed() < kTimeToQuit;) {
    child_->wait_for_activity({output_.get()}, kTimeToQuit);
    read_printed();
  }
  child_->finish();
}

void Worker::send(const std::string& kind, Json request) {
  request["pawl"] = kProtocolVersion;
  request["request"] = kind;
  const std::string line = dump_json(request) + '\n';
  const Stopwatch watch;
  // Sending is under the timeout too, as a worker that replies without reading fills the socket.
  for (std::string_view rest = line; !rest.empty() && !child_->has_exited();) {
    const ssize_t count = ::send(channel_.get(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) {
      rest.remove_prefix(count);
      continue;
    }
    // If the worker is gone, the wait for its reply finds that out, and why.
    if (errno != EAGAIN && errno != EINTR) break;
    if (spent_ + watch.elapsed() >= timeout_) {
      end_case(Status::timeout,
               fmt::format("the worker read no request within the timeout of {}", format_duration(timeout_)));
    }
    child_->wait_for_activity({output_.get()}, Seconds(0.005));
    read_printed();
  }
}

JsonValue Worker::ask(const std::string& kind, Json request) {
  send(kind, std::move(request));
  JsonValue reply = JsonValue::parse(receive_line(), fmt::format("the worker's reply to '{}'", kind));
  has_ended_case_ = reply.has("skipped") || reply.has("failed");
  is_fresh_ = reply.flag_at("fresh");
  if (reply.find("skipped")) throw CaseEnded(Status::skipped, masked(reply.text_at("skipped")));
  if (reply.find("failed")) throw CaseEnded(Status::failed, masked(reply.text_at("failed")));
  if (reply.find("unsupported")) {
    throw CaseEnded(Status::failed,
                    fmt::format("the worker does not know the request '{}'; rebuild it", kind));
  }
  if (reply.find("warning")) warn_once(reply.text_at("warning"));
  return reply;
}

bool Worker::read_printed() {
  const bool printed = read_available(output_, printed_);
  keep_tail(printed_);
  return printed;
}

std::string Worker::receive_line() {
  const Stopwatch watch;
  std::size_t end = 0;
  for (std::size_t searched = 0; (end = received_.find('\n', searched)) == npos;) {
    searched = received_.size();
    const Seconds left = timeout_ - spent_ - watch.elapsed();
    if (left <= Seconds::zero()) {
      end_case(Status::timeout, fmt::format("no result within the timeout of {}", format_duration(timeout_)));
    }
    if (received_.size() > kLongestReply)
      end_case(Status::failed, "the worker's reply is longer than 64 MiB");
    child_->wait_for_activity({channel_.get(), output_.get()}, left);
    const bool exited = child_->has_exited();
    const bool printed = read_printed();
    const bool replied = read_available(channel_, received_);
    if (exited && !printed && !replied) end_case(Status::failed, "the worker " + child_->finish().describe());
  }
  spent_ += watch.elapsed();
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

void Worker::end_case(Status status, const std::string& cause) const {
  throw CaseEnded(status, with_last_output(cause, printed_));
}

}  // namespace pawl::runner
