#include "core/process/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/error.h"
#include "core/io/fd_write.h"
#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/process/interrupt.h"
#include "core/process/secrets.h"
#include "core/process/supervisor.h"
#include "core/text/text.h"

namespace pawl {
namespace {

constexpr std::size_t kMostOutput = std::size_t{256} << 20;
constexpr std::size_t kTailBytes = 16384;
constexpr std::size_t kLongestHeldLine = std::size_t{1} << 20;
// The reads after a child's end are limited, because a daemon may go on writing to its pipe.
constexpr int kMostFinalReads = 64;

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Command& command) {
  std::map<std::string, std::string> variables = command.environment;
  variables.merge(command.with_secrets ? whole_environment() : environment_without_secrets());
  std::vector<std::string> assignments;
  assignments.reserve(variables.size());
  for (const auto& [name, value] : variables) assignments.push_back(fmt::format("{}={}", name, value));
  return assignments;
}

// Runs in the child. The sources move out of the way first, as one may have another's target number.
bool arrange_descriptors(std::map<int, int>& descriptors) {
  for (auto& [number, source] : descriptors)
    source = fcntl(source, F_DUPFD_CLOEXEC, supervisor::kFirstSpareDescriptor);
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
  return std::all_of(descriptors.begin(), descriptors.end(),
                     [](const auto& entry) { return dup2(entry.second, entry.first) >= 0; });
}

bool prepare_child(const Command& command, std::map<int, int>& descriptors) {
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  return setsid() >= 0 && arrange_descriptors(descriptors) &&
         (command.folder.empty() || chdir(command.folder.c_str()) == 0) &&
         (!command.before_exec || command.before_exec()) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

// Returns nothing if the supervisor has been killed.
std::optional<supervisor::Report> next_report(const FileDescriptor& channel) {
  supervisor::Report report;
  ssize_t count = 0;
  // A supervisor that left a request unread resets the channel once, ahead of its last report.
  do {
    count = recv(channel.get(), &report, sizeof report, 0);
  } while (count < 0 && (errno == EINTR || errno == ECONNRESET));
  return count == sizeof report ? std::optional(report) : std::nullopt;
}

void send_request(const FileDescriptor& channel, supervisor::Request request) {
  TEMP_FAILURE_RETRY(send(channel.get(), &request, sizeof request, MSG_NOSIGNAL));
}

void stop_supervisor(pid_t supervisor, FileDescriptor channel) {
  channel.close();
  TEMP_FAILURE_RETRY(waitpid(supervisor, nullptr, 0));
}

// Holds the supervisors that stay with a child's daemons. pawl's exit waits until the daemons have ended.
class LingeringSupervisors {
 public:
  static void add(pid_t supervisor, FileDescriptor channel) {
    static LingeringSupervisors all;
    all.channels_.emplace(supervisor, std::move(channel));
  }

  ~LingeringSupervisors() {
    for (const auto& [supervisor, channel] : channels_) shutdown(channel.get(), SHUT_WR);
    for (auto& [supervisor, channel] : channels_) stop_supervisor(supervisor, std::move(channel));
  }

 private:
  std::map<pid_t, FileDescriptor> channels_;
};

}  // namespace

Command shell_command(const std::string& script, const fs::path& folder) {
  return {.arguments = {"/bin/sh", "-c", "--", script}, .folder = folder};
}

std::optional<fs::path> find_program(const std::string& name) {
  for (const std::string& folder : split(environment_variable("PATH").value_or("/usr/bin:/bin"), ':')) {
    fs::path candidate = fs::path(folder) / name;
    std::error_code ignored;
    if (fs::is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

std::string Exit::describe() const {
  if (timed_out) return "timed out";
  if (printed_too_much) return "printed more than 256 MiB and was stopped (make it quieter)";
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("was killed by signal {}", signal);
  return fmt::format("was killed by SIG{} ({})", name,
                     signal == SIGKILL ? "often a lack of memory" : sigdescr_np(signal));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw EnvironmentError("cannot make a pipe: " + system_error_text());
  read = FileDescriptor(ends[0]);
  write = FileDescriptor(ends[1]);
}

Child::Child(const Command& command, const std::map<int, int>& descriptors) {
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environment_of(command);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  std::map<int, int> mapping = descriptors;
  mapping.emplace(STDIN_FILENO, nothing.get());
  const auto cannot_start = [&](const std::string& cause) {
    return EnvironmentError(fmt::format("cannot start {}: {}", arguments.front(), cause));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw cannot_start(system_error_text());
  channel_ = FileDescriptor(ends[0]);
  FileDescriptor supervisors_end(ends[1]);

  supervisor_ = fork();
  if (supervisor_ < 0) throw cannot_start(system_error_text());
  if (supervisor_ == 0) {
    supervisor::serve(supervisors_end.get(), command, [&] {
      if (prepare_child(command, mapping)) execvpe(argv[0], argv.data(), envp.data());
    });
  }
  supervisors_end.close();
  const std::optional<supervisor::Report> report = next_report(channel_);
  if (!report || report->kind != supervisor::Report::Kind::started) {
    stop_supervisor(supervisor_, std::move(channel_));
    throw cannot_start(report ? std::generic_category().message(report->number) : "its parent was killed");
  }
  pid_ = report->number;
}

Child::~Child() {
  try {
    finish();
  } catch (const std::exception&) {
    // The supervisor ends its processes anyway, once the channel closes.
  }
}

// The supervisor sends only its last report unasked, so data on the channel means that the child has ended.
bool Child::has_exited() const {
  pollfd watched{channel_.get(), POLLIN, 0};
  return exit_ || poll(&watched, 1, 0) > 0;
}

void Child::wait_for_activity(const std::vector<int>& descriptors, Seconds limit) const {
  const Seconds longest_wait(exit_ ? 0 : 0.25);
  std::vector<pollfd> watched{{channel_.get(), POLLIN, 0}};
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  throw_if_interrupted();
  poll(watched.data(), watched.size(),
       1 + static_cast<int>(1000 * std::clamp(limit, Seconds::zero(), longest_wait).count()));
  throw_if_interrupted();
}

void Child::pause() {
  if (has_exited()) return;
  send_request(channel_, supervisor::Request::pause);
  supervisor::Report report;
  const ssize_t count = TEMP_FAILURE_RETRY(recv(channel_.get(), &report, sizeof report, MSG_PEEK));
  if (count > 0 && report.kind == supervisor::Report::Kind::paused) next_report(channel_);
}

void Child::resume() const {
  if (!exit_) send_request(channel_, supervisor::Request::resume);
}

Exit Child::finish() {
  if (exit_) return *exit_;
  if (!has_exited()) shutdown(channel_.get(), SHUT_WR);
  const supervisor::Report report = next_report(channel_).value_or(supervisor::Report{.number = SIGKILL});
  const int status = report.number;
  exit_ = WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
  exit_->elapsed = report.elapsed;
  if (report.survivor != 0) {
    warn(fmt::format("cannot end process {}, which may be another user's; end it yourself", report.survivor));
  }
  if (report.has_daemons) {
    LingeringSupervisors::add(supervisor_, std::move(channel_));
  } else {
    stop_supervisor(supervisor_, std::move(channel_));
  }
  return *exit_;
}

bool read_available(FileDescriptor& source, std::string& into) {
  pollfd watched{source.get(), POLLIN, 0};
  if (!source.is_open() || poll(&watched, 1, 0) <= 0) return false;
  std::array<char, 1 << 16> block;
  const ssize_t count = TEMP_FAILURE_RETRY(read(source.get(), block.data(), block.size()));
  if (count <= 0) {
    source.close();
    return false;
  }
  into.append(block.data(), count);
  return true;
}

void keep_tail(std::string& text) {
  if (text.size() > kTailBytes) text.erase(0, text.size() - kTailBytes);
}

std::string last_lines(const std::string& text, std::size_t count) {
  constexpr std::size_t kLongestLine = 300;
  std::vector<std::string> lines = non_empty_lines(masked(text));
  lines.erase(lines.begin(), lines.end() - std::min(count, lines.size()));
  for (std::string& line : lines) line = shorten(valid_utf8(trim(line)), kLongestLine);
  return join(lines, "\n");
}

Capture::Capture(const Command& command, KeepOutput keep)
    : keep_(keep), child_(command, {{STDOUT_FILENO, out_.write.get()}, {STDERR_FILENO, err_.write.get()}}) {
  out_.write.close();
  err_.write.close();
}

bool Capture::is_over() const { return child_.has_exited() || output_.out.size() > kMostOutput; }

void Capture::wait(Seconds limit) {
  child_.wait_for_activity({out_.read.get(), err_.read.get()}, limit);
  read_some();
}

Output Capture::finish(bool is_late) {
  const bool timed_out = is_late && !child_.has_exited();
  output_.exit = child_.finish();
  output_.exit.timed_out = timed_out;
  for (int reads = 0; reads < kMostFinalReads && output_.out.size() <= kMostOutput && read_some();) ++reads;
  output_.exit.printed_too_much = output_.out.size() > kMostOutput;
  if (output_.exit.printed_too_much) std::string().swap(output_.out);
  return std::move(output_);
}

bool Capture::read_some() {
  const bool more_out = read_available(out_.read, output_.out);
  const bool more_err = read_available(err_.read, output_.err);
  keep_tail(output_.err);
  if (keep_ == KeepOutput::tail) keep_tail(output_.out);
  return more_out || more_err;
}

Output capture(const Command& command, Seconds limit, KeepOutput keep) {
  Capture running(command, keep);
  const Stopwatch watch;
  while (!running.is_over() && watch.elapsed() < limit) running.wait(limit - watch.elapsed());
  return running.finish(watch.elapsed() >= limit);
}

Exit run_visibly(const Command& command) {
  Pipe output;
  // On a terminal, the child keeps its colours and its progress line.
  const int target = isatty(STDERR_FILENO) != 0 ? STDERR_FILENO : output.write.get();
  Child child(command, {{STDOUT_FILENO, target}, {STDERR_FILENO, target}});
  output.write.close();
  std::size_t passed = 0;
  std::string unfinished_line;
  // A log that cannot be written is no reason to stop.
  const auto write_out = [&](std::size_t size) {
    static_cast<void>(write_all(STDERR_FILENO, masked(unfinished_line.substr(0, size))));
    unfinished_line.erase(0, size);
    passed += size;
  };
  // Output is passed on in whole lines, so that no secret is cut in two before it is masked.
  const auto pass_on = [&] {
    const bool more = read_available(output.read, unfinished_line);
    write_out(unfinished_line.size() > kLongestHeldLine ? unfinished_line.size()
                                                        : unfinished_line.find_last_of("\r\n") + 1);
    return more;
  };
  while (!child.has_exited() && passed <= kMostOutput) {
    child.wait_for_activity({output.read.get()}, kNoTimeLimit);
    pass_on();
  }
  const bool is_stopped = !child.has_exited();
  Exit exit = child.finish();
  exit.printed_too_much = is_stopped;
  for (int reads = 0; reads < kMostFinalReads && !is_stopped && pass_on();) ++reads;
  write_out(unfinished_line.size());
  // The error that follows must start a line.
  if (is_stopped) inform("");
  return exit;
}

Seconds processor_time_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

std::string how_to_install(const std::string& package) {
  return "install it with `apt-get install " + package +
         "`, or without root with `micromamba create -p ~/tools -c conda-forge " + package +
         "` and ~/tools/bin on the PATH";
}

}  // namespace pawl
