#include "runner/pair/turns.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <thread>

#include "core/error.h"
#include "preload/turns.h"
#include "runner/measure/process_watch.h"
#include "runner/pair/pair.h"

namespace pawl::runner {
namespace {

class SharedPage {
 public:
  SharedPage() {
    const FileDescriptor opened(open(file().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (posix_fallocate(opened.get(), 0, sizeof(turns::Page)) == 0)
      page_ = mmap(nullptr, sizeof(turns::Page), PROT_READ | PROT_WRITE, MAP_SHARED, opened.get(), 0);
    if (page_ == MAP_FAILED)
      throw EnvironmentError("cannot make " + file().string() + "; free some space, or set TMPDIR");
  }
  SharedPage(const SharedPage&) = delete;
  SharedPage& operator=(const SharedPage&) = delete;
  ~SharedPage() { munmap(page_, sizeof(turns::Page)); }

  [[nodiscard]] fs::path file() const { return folder_.path() / "page"; }
  turns::Page* operator->() const { return static_cast<turns::Page*>(page_); }

 private:
  TemporaryFolder folder_;
  void* page_ = MAP_FAILED;
};

// Follows the processor time of the processes that have put their ids on a page.
class ProcessorTime {
 public:
  // Returns no time if a process started or ended, as that process's share is then unknown.
  std::optional<Seconds> since_last_call(const SharedPage& page) {
    bool is_whole = seen_ == page->process_count;
    for (; seen_ < page->process_count; ++seen_) {
      const pid_t process = page->processes[seen_ % page->processes.size()];
      if (clockid_t clock = 0; process > 0 && clock_getcpuclockid(process, &clock) == 0)
        processes_.try_emplace(process, Process{clock});
    }
    Seconds used{};
    for (auto entry = processes_.begin(); entry != processes_.end();) {
      timespec time{};
      if (clock_gettime(entry->second.clock, &time) != 0) {
        entry = processes_.erase(entry);
        is_whole = false;
        continue;
      }
      const Seconds total = std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
      used += total - std::exchange(entry->second.total, total);
      ++entry;
    }
    return is_whole ? std::optional(used) : std::nullopt;
  }

  [[nodiscard]] bool has_any_outside(pid_t group) const {
    return std::ranges::any_of(processes_, [&](const auto& entry) {
      const pid_t own = getpgid(entry.first);
      return own > 0 && own != group;
    });
  }

 private:
  struct Process {
    clockid_t clock = 0;
    Seconds total{};
  };

  std::uint32_t seen_ = 0;
  std::map<pid_t, Process> processes_;
};

class TurnTaker {
 public:
  explicit TurnTaker(const Launch& launch)
      : launch_(launch), capture_(in_turns(launch.command), launch.keep) {
    stop();
  }

  [[nodiscard]] bool is_over() const { return capture_.is_over() || ran_ >= launch_.timeout; }

  void take_turn(Seconds length) {
    if (is_over()) {
      // A side that has ended still waits out its turns, so that even a clock that counts the stops gives the
      // other side the right ratio.
      return std::this_thread::sleep_for(length);
    }
    stopped_ += since_stop_.elapsed();
    page_->stopped_nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(stopped_).count();
    const Stopwatch turn;
    kill(-capture_.pid(), SIGCONT);
    while (!capture_.is_over() && turn.elapsed() < length) capture_.wait(length - turn.elapsed());
    const Seconds took = turn.elapsed();
    stop();
    ran_ += took;
    if (!capture_.is_over()) note_idle_time(took);
  }

  [[nodiscard]] std::optional<Unsuited> why_unsuited() const {
    constexpr Seconds kLongestIdleSpell{0.01};
    constexpr Seconds kShortSleep{0.0002};
    constexpr double kSleepyShare = 0.005;
    constexpr double kIdleShare = 0.05;
    if (Seconds(std::chrono::nanoseconds(page_->slept_nanoseconds.load())) >
        kShortSleep + kSleepyShare * ran_)
      return Unsuited{"it sleeps"};
    if (has_escaped_) return Unsuited{"it starts a process group of its own"};
    if (idle_spell_ > kLongestIdleSpell || (is_over() && idle_ > kIdleShare * ran_))
      return Unsuited{.why = "it waits, is linked statically, or lacks a free core", .may_pass = true};
    return std::nullopt;
  }

  [[nodiscard]] bool has_own_clock() const {
    return launch_.timer == Timer::programs && !page_->has_read_clock;
  }

  [[nodiscard]] const FileWatch& files() const { return files_; }

  Output finish() {
    Output output = capture_.finish(ran_ >= launch_.timeout);
    output.exit.elapsed -= stopped_;
    return output;
  }

 private:
  [[nodiscard]] Command in_turns(Command command) const {
    command.environment[turns::kPageFile] = page_.file();
    return preloading("turns", files_.watching(std::move(command)));
  }

  void stop() {
    if (!capture_.is_over()) kill(-capture_.pid(), SIGSTOP);
    since_stop_ = Stopwatch();
  }

  // Idle time makes turns unfit: whatever a program waits for goes on while the program is stopped, so the
  // wait would look shorter than it is.
  void note_idle_time(Seconds turn) {
    constexpr double kShareOfWaking = 0.15;
    const std::optional<Seconds> used = processor_time_.since_last_call(page_);
    if (!used || ++turns_ % 64 == 1)
      has_escaped_ = has_escaped_ || processor_time_.has_any_outside(capture_.pid());
    if (!used) return;
    const Seconds idle = (1 - kShareOfWaking) * turn - std::min(*used, turn);
    idle_ += std::max(idle, Seconds::zero());
    idle_spell_ = std::max(idle_spell_ + idle, Seconds::zero());
  }

  const Launch& launch_;
  SharedPage page_;
  FileWatch files_;
  Capture capture_;
  ProcessorTime processor_time_;
  Stopwatch since_stop_;
  Seconds stopped_{};
  Seconds ran_{};
  Seconds idle_{};
  Seconds idle_spell_{};  // The recent idle time, which busy turns reduce again.
  std::size_t turns_ = 0;
  bool has_escaped_ = false;
};

std::optional<Unsuited> why_unsuited_together(const FileWatch& one, const FileWatch& other) {
  if (one.has_used_gpu() || other.has_used_gpu()) return Unsuited{"it uses a GPU"};
  const std::set<fs::path> written = one.written();
  for (const fs::path& file : other.written()) {
    if (written.contains(file)) return Unsuited{"both sides write one file"};
  }
  return std::nullopt;
}

}  // namespace

std::variant<std::array<Output, 2>, Unsuited> run_in_turns(const std::array<Launch, 2>& launches,
                                                           std::mt19937_64& random) {
  // The length of a turn is random, as a fixed one could keep step with the kernel's tick.
  std::uniform_real_distribution<double> seconds(0.0005, 0.0025);
  const std::array<PairSide, 2> order = random_order(random);
  std::array<std::optional<TurnTaker>, 2> sides;
  for (const PairSide side : order) sides[side].emplace(launches[side]);
  while (!sides[kBase]->is_over() || !sides[kHead]->is_over()) {
    const Seconds length(seconds(random));
    for (const PairSide side : order) {
      sides[side]->take_turn(length);
      if (const std::optional<Unsuited> unsuited = sides[side]->why_unsuited()) return *unsuited;
    }
  }
  if (const std::optional<Unsuited> unsuited =
          why_unsuited_together(sides[kBase]->files(), sides[kHead]->files()))
    return *unsuited;
  std::array outputs{sides[kBase]->finish(), sides[kHead]->finish()};
  for (const PairSide side : order) {
    if (outputs[side].exit.ok() && sides[side]->has_own_clock()) return Unsuited{"it has a clock of its own"};
  }
  return outputs;
}

}  // namespace pawl::runner
