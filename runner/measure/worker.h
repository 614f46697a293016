// Implements pawl's side of the worker protocol in docs/formats.md.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "core/config/config.h"
#include "core/process/process.h"
#include "core/text/json.h"
#include "runner/measure/sampling.h"

namespace pawl::runner {

inline constexpr int kProtocolVersion = 1;
// A worker would take longer to trace a slower call than pawl to time it.
inline constexpr Seconds kSlowestTracedByWorker{0.5};

// Ends the current case with a status. The run goes on.
class CaseEnded : public std::runtime_error {
 public:
  CaseEnded(Status status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

// Returns `cause` and, on the same line, the end of what the process printed.
[[nodiscard]] std::string with_last_output(const std::string& cause, const std::string& printed);

// Why a case is prepared. A paired round wants only samples, so the worker may skip what serves other
// metrics. A reading for the outputs alone may reuse what an earlier one has compiled.
enum class Purpose { whole_reading, paired_round, outputs };

// One worker process. A request throws CaseEnded if the worker skips, fails, dies or runs out of time.
class Worker {
 public:
  // `timeout` is for all of the worker's requests together.
  Worker(Command command, Seconds timeout);

  // Gives a worker that has served one case the time for another.
  void restart_clock(Seconds timeout);

  [[nodiscard]] pid_t pid() const { return child_->pid(); }

  JsonValue list();
  JsonValue prepare(const CaseId& id, const std::string& key, Measure measure,
                    Purpose purpose = Purpose::whole_reading);
  JsonValue check();
  JsonValue outputs(const fs::path& file);
  // Has a fork of the prepared case answer until join(). Returns false if the worker cannot fork safely.
  bool fork();
  void join();
  Batch run_batch(std::uint64_t iterations);
  // Whether the free memory would hold a second worker like this one. A worker that cannot say counts as yes.
  bool memory_fits_both();
  // Stops every thread, even one that spins while it waits for work.
  void pause() { child_->pause(); }
  void resume() { child_->resume(); }
  // Returns how many iterations the worker counted.
  double count(int iterations);
  JsonValue look(int iterations);
  JsonValue probe(Seconds length, bool with_heap);
  // The reply may be `unsupported`. A worker that has a trace of its own sends it only if `with_trace` is
  // set.
  JsonValue profile(int iterations, bool with_trace, bool with_memory);
  JsonValue finish();
  // Whether the last reply skipped or failed the case, which leaves the worker ready for another.
  [[nodiscard]] bool has_ended_case() const { return has_ended_case_; }
  // Whether the last reply ended a case that ran in a fork, and so left no trace in the worker.
  [[nodiscard]] bool is_fresh() const { return is_fresh_; }
  // Lets the process end by itself, so that its files are flushed and removed.
  void quit();

 private:
  void send(const std::string& kind, nlohmann::ordered_json request);
  JsonValue ask(const std::string& kind, nlohmann::ordered_json request);
  std::string receive_line();
  bool read_printed();
  [[noreturn]] void end_case(Status status, const std::string& cause) const;

  Seconds timeout_;
  Seconds spent_{0};
  bool has_ended_case_ = false;
  bool is_fresh_ = false;
  FileDescriptor channel_;
  FileDescriptor output_;
  std::string received_;
  std::string printed_;  // The tail of the worker's standard output and error.
  std::optional<Child> child_;
};

}  // namespace pawl::runner
