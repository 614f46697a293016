#include "core/process/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <csignal>
#include <set>

#include "core/process/detach.h"
#include "core/text/text.h"

namespace pawl::supervisor {
namespace {

constexpr Seconds kTimeToTidyUp{2};
constexpr Seconds kTimeToPause{2};
// A killed process may take this long to give back a GPU or a large memory.
constexpr Seconds kTimeToDie{30};
constexpr int kMillisecondsPerLook = 20;

// A daemon is a descendant in a session of its own.
enum class Spare { nobody, daemons };

// Returns a child among `which` that has reached one of `states`, without reaping it. Returns 0 if none has,
// and a negative number if `which` names no child.
pid_t peek(idtype_t kind, pid_t which, int states = WEXITED) {
  siginfo_t info{};
  return waitid(kind, which, &info, states | WNOHANG | WNOWAIT | __WALL) == 0 ? info.si_pid : -1;
}

// The id of a child that is not yet reaped cannot be reused, so signalling these hits no stranger.
std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  if (peek(P_ALL, 0) < 0) return children;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; !error && entry != end; entry.increment(error)) {
    const pid_t pid = parse_integer(entry->path().filename().string()).value_or(0);
    if (pid > 0 && peek(P_PID, pid) >= 0) children.push_back(pid);
  }
  return children;
}

class Supervisor {
 public:
  Supervisor(int channel, const Command& command) : channel_(channel), command_(command) {}

  void serve(const std::function<void()>& execute) {
    if (!start(execute)) return;
    const bool has_ended = serve_until([&] { return status_.has_value(); });
    Report report{.kind = Report::Kind::ended, .elapsed = since_start_.elapsed()};
    const bool keeps_daemons = has_ended && command_.daemons == Daemons::until_pawl_ends;
    const bool spares_daemons = keeps_daemons || command_.daemons == Daemons::left_alone;
    report.survivor = end_descendants(spares_daemons ? Spare::daemons : Spare::nobody);
    report.number = status_.value_or(SIGKILL);
    report.has_daemons = keeps_daemons && peek(P_ALL, 0) >= 0;
    tell(report);
    if (!report.has_daemons) return;
    serve_until([] { return false; });
    end_descendants(Spare::nobody);
  }

 private:
  bool start(const std::function<void()>& execute) {
    std::signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Pipe failure;
    failure.write = FileDescriptor(fcntl(failure.write.get(), F_DUPFD_CLOEXEC, kFirstSpareDescriptor));
    since_start_ = Stopwatch();
    child_ = fork();
    if (child_ == 0) {
      execute();
      const int cause = errno;
      _exit(write(failure.write.get(), &cause, sizeof cause) < 0 ? 126 : 127);
    }
    int cause = errno;
    failure.write.close();
    close_all_except({channel_, failure.read.get()});
    if (child_ < 0 || read(failure.read.get(), &cause, sizeof cause) > 0) {
      if (child_ > 0) waitpid(child_, nullptr, 0);
      tell({.kind = Report::Kind::not_started, .number = cause});
      return false;
    }
    sigset_t changes;
    sigemptyset(&changes);
    sigaddset(&changes, SIGCHLD);
    changes_ = FileDescriptor(signalfd(-1, &changes, SFD_NONBLOCK));
    tell({.kind = Report::Kind::started, .number = child_});
    return true;
  }

  void tell(const Report& report) const { send(channel_, &report, sizeof report, MSG_NOSIGNAL); }

  // Waits for a child to change its state. Returns true if the descriptor `also` can be read.
  bool wait_for_change(int milliseconds, int also = -1) {
    std::array<pollfd, 2> watched{{{changes_.get(), POLLIN, 0}, {also, POLLIN, 0}}};
    poll(watched.data(), watched.size(), changes_.is_open() ? milliseconds : kMillisecondsPerLook);
    signalfd_siginfo change{};
    while (read(changes_.get(), &change, sizeof change) > 0) continue;
    return watched[1].revents != 0;
  }

  void reap() {
    for (pid_t pid = 0; (pid = peek(P_ALL, 0)) > 0;) {
      // The group is killed before the child is reaped, as its number could be reused afterwards.
      if (pid == child_ && !status_ && !command_.may_tidy_up) kill(-child_, SIGKILL);
      int status = 0;
      waitpid(pid, &status, __WALL);
      if (pid == child_ && !status_) status_ = status;
    }
  }

  // Returns false if pawl closes the channel, or dies, before `is_done` holds.
  bool serve_until(const std::function<bool()>& is_done) {
    for (reap(); !is_done(); reap()) {
      if (!wait_for_change(-1, channel_)) continue;
      Request request{};
      if (recv(channel_, &request, sizeof request, 0) <= 0) return false;
      if (status_) continue;
      kill(-child_, request == Request::pause ? SIGSTOP : SIGCONT);
      if (request == Request::pause) confirm_pause();
    }
    return true;
  }

  // The wait is limited, because a parent in vfork cannot stop until its stopped child goes on.
  void confirm_pause() {
    for (const Stopwatch watch;
         peek(P_PID, child_, WSTOPPED | WEXITED) == 0 && watch.elapsed() < kTimeToPause;)
      wait_for_change(kMillisecondsPerLook);
    tell({.kind = Report::Kind::paused});
  }

  // Ends descendants a generation at a time, as the supervisor adopts the children of each that dies. Returns
  // a process that would not end, or 0.
  pid_t end_descendants(Spare spare) {
    std::set<pid_t> warned_groups;
    for (const Stopwatch watch;; wait_for_change(kMillisecondsPerLook)) {
      const bool is_time_up = !command_.may_tidy_up || watch.elapsed() > kTimeToTidyUp;
      reap();
      std::vector<pid_t> left = own_children();
      if (left.empty() && !status_) left = {child_};  // Without /proc, only the child is known.
      if (spare == Spare::daemons) std::erase_if(left, [&](pid_t pid) { return getsid(pid) != child_; });
      if (left.empty()) return 0;
      bool is_any_in_reach = false;
      for (const pid_t pid : left) {
        const pid_t group = getpgid(pid);
        if (group <= 1 || kill(pid, 0) != 0) continue;
        is_any_in_reach = true;
        if (is_time_up) {
          kill(-group, SIGKILL);
        } else if (warned_groups.insert(group).second) {
          kill(-group, SIGTERM);
          kill(-group, SIGCONT);
        }
      }
      if (!is_any_in_reach || watch.elapsed() > kTimeToDie) return left.front();
    }
  }

  int channel_;
  const Command& command_;
  pid_t child_ = -1;
  std::optional<int> status_;
  Stopwatch since_start_;
  FileDescriptor changes_;
};

}  // namespace

void serve(int channel, const Command& command, const std::function<void()>& execute) {
  detach_as("pawl-supervisor");
  try {
    Supervisor(channel, command).serve(execute);
  } catch (const std::exception&) {
    // The child dies with its parent, and pawl sees the channel end.
  }
  _exit(0);
}

}  // namespace pawl::supervisor
