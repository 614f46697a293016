#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>
#include <bit>
#include <functional>

#include "core/error.h"
#include "core/text/text.h"
#include "regress/store/postgres/database.h"
#include "regress/store/store.h"

namespace pawl::store {

inline CaseResult timed(const std::string& name, double value, Status status = Status::ok) {
  return {.id = {.name = name}, .status = status, .metrics = {{"time", {.unit = "ns", .value = value}}}};
}

inline Run make_run(const std::string& id, const std::string& commit, std::vector<CaseResult> results,
                    int second = 0) {
  return {.id = id,
          .project = "acme",
          .commit = commit,
          .branch = "main",
          .time = Timestamp(std::chrono::seconds(1'800'000'000 + second)),
          .hardware = {.name = "xeon"},
          .results = std::move(results)};
}

inline std::vector<Run> history_of(Store& store, const HistoryQuery& query) {
  std::vector<int> ids;
  for (const StoredRun& run : store.run_headers(query.project, {query.hardware, query.branch}))
    ids.push_back(run.id);
  std::vector<Run> runs;
  store.visit_results(query, ids, [&](const Run& run) { runs.push_back(run); });
  return runs;
}

// "run: case case" for each run.
inline std::vector<std::string> outline(const std::vector<Run>& runs) {
  std::vector<std::string> lines;
  for (const Run& run : runs) {
    lines.push_back(run.id + ":");
    for (const CaseResult& result : run.results) lines.back() += " " + result.id.label();
  }
  return lines;
}

// Every field, with numbers as their bits: equal only for equal runs.
class Fingerprint {
 public:
  explicit Fingerprint(const Run& run) {
    add(run.id, run.project, run.commit, run.branch, run.time, run.hardware.name, run.hardware.details,
        run.toolchain, run.pr, run.dirty, run.interrupted, run.shard, run.selection.suites,
        run.selection.globs, run.selection.tags, run.selection.params, run.results, run.merged_into,
        run.machine);
  }
  std::string text;

 private:
  template <typename... Values>
  void add(const Values&... values) {
    (put(values), ...);
  }
  void put(const std::string& value) { text += fmt::format("{}:{} ", value.size(), value); }
  void put(int value) { put(std::to_string(value)); }
  void put(double value) { put(fmt::format("{:x}", std::bit_cast<std::uint64_t>(value))); }
  void put(Better value) { put(kBetterWords.name(value)); }
  void put(Timestamp value) { put(std::to_string(value.time_since_epoch().count())); }
  void put(const Shard& shard) { add(shard.index, shard.count, shard.machines, shard.plan); }
  void put(Seconds duration) { put(duration.count()); }
  void put(const FunctionCost& f) { add(f.name, f.file, f.line, f.cost); }
  void put(const Metric& m) {
    add(m.unit, m.value, m.better, m.samples, m.exact, m.bound, m.functions, m.tolerance, m.derived, m.margin,
        m.resolution);
  }
  void put(const CaseResult& r) {
    add(r.id.name, r.id.params, r.id.version, kStatusWords.name(r.status), r.reason, r.suite, r.tags,
        r.metrics, r.duration);
  }
  template <typename Value>
  void put(const std::optional<Value>& value) {
    text += value ? "+" : "-";
    if (value) put(*value);
  }
  template <typename Value>
  void put(const std::vector<Value>& values) {
    put(static_cast<int>(values.size()));
    for (const Value& value : values) put(value);
  }
  template <typename Value>
  void put(const std::map<std::string, Value>& values) {
    put(static_cast<int>(values.size()));
    for (const auto& entry : values) add(entry.first, entry.second);
  }
};

// Runs SQL, and gives the first field of each row.
inline std::vector<std::string> sql(const std::string& url, const std::string& statement) {
  Connection connection(external_address(url).conninfo);
  std::vector<std::string> column;
  for (const Fields& row : connection.execute(statement, {})) column.push_back(row.at(0).value_or("NULL"));
  return column;
}

inline std::string environment_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const EnvironmentError& error) {
    return error.what();
  }
  return "(no error)";
}

// Runs `body` in a process of its own, which exits with 0 unless it throws or an expectation fails.
inline pid_t spawn(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t pid = fork();
  if (pid != 0) return pid;
  try {
    body();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

inline bool succeeds(pid_t pid) {
  int status = -1;
  waitpid(pid, &status, 0);
  return status == 0;
}

// In memory where there is room, as a new cluster's thousand files take seconds to reach a slow disk.
inline std::unique_ptr<TemporaryFolder> fast_folder() {
  std::error_code error;
  const bool roomy = fs::space("/dev/shm", error).available > (std::uintmax_t{1} << 30) && !error;
  if (!roomy || std::getenv("TMPDIR") != nullptr) return std::make_unique<TemporaryFolder>();
  setenv("TMPDIR", "/dev/shm", 1);
  auto folder = std::make_unique<TemporaryFolder>();
  unsetenv("TMPDIR");
  return folder;
}

// A home whose server does not outlive the test.
class HomeTest : public testing::Test {
 protected:
  void TearDown() override { stop_private_store(home); }

  std::unique_ptr<TemporaryFolder> scratch = fast_folder();
  fs::path home = scratch->path() / ".pawl";
};

}  // namespace pawl::store
