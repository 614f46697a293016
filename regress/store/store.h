// The store keeps runs in PostgreSQL. A failure of the database throws EnvironmentError, which never holds a
// password.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/config/hardware_aliases.h"
#include "core/io/files.h"
#include "core/results/run.h"

namespace pawl::store {

class Database;
struct Session;

struct StoreLocation {
  std::optional<std::string> url;  // Without a URL, a private server under `home` is used.
  fs::path home;
  bool may_migrate = true;  // A pull request's job may not. A private store is always migrated.
  HardwareAliases aliases;  // Aliases apply to reading, and never to writing.
};

struct SeriesKey {
  CaseId id;
  std::string metric;
};

struct BaselineQuery {
  std::string project;
  std::string hardware;
  std::vector<std::string> ancestors;      // Commits, the base itself first and then nearest first.
  std::vector<std::string> excluded_runs;  // Ids of the runs being judged.
  std::vector<SeriesKey> wanted;
};

struct HistoryQuery {
  std::string project;
  std::vector<std::string> globs;  // See CaseId::matches. With no glob, every case matches.
  std::optional<std::string> hardware;
  std::optional<std::string> metric;
  std::optional<std::string> branch;
};

struct PastQuery {
  std::string project;
  std::string hardware;
  std::vector<std::string> ancestors;  // The base comes first, and then the nearest commits.
  std::vector<std::string> excluded_runs;
  std::size_t commits = 0;  // This many measured commits are read.
  std::vector<SeriesKey> series;
  std::vector<CaseId> cases;
};

// What one run holds of a PastQuery's series and cases, each named by its place in the query.
struct PastRun {
  std::string commit;
  TextMap toolchain;
  std::map<std::string, std::vector<std::pair<std::size_t, double>>> values;  // Valid values, by unit.
  std::vector<std::pair<std::size_t, Status>> statuses;
};

struct RunEntry {
  std::string id;
  std::string commit;
  std::string hardware;
  Timestamp time;
  std::optional<Timestamp> withdrawn;
  std::string reason;  // Why the run was withdrawn.
};

// An empty field restricts nothing.
struct RunFilter {
  std::optional<std::string> id_prefix;
  std::optional<std::string> commit;
  bool only_withdrawn = false;
};

// An empty field restricts nothing.
struct HeaderFilter {
  std::optional<std::string> hardware;
  std::optional<std::string> branch;
  std::optional<std::string> commit;
};

struct StoredRun {
  int id = 0;
  Timestamp recorded;
  Run header;  // It has no results.
};

struct PastDuration {
  CaseId id;
  std::string suite;
  int run = 0;  // A run that was recorded later has a larger number.
  Seconds duration{};
};

// The store keeps a withdrawn run, but only `run_entries` shows it.
class Store {
 public:
  // Connects and migrates. The private server is created and started if need be, and stops when
  // the last Store of any process is gone.
  explicit Store(const StoreLocation& location);
  ~Store();

  // Stores all of the runs or none. Each needs an id, a project, a commit and a hardware name; one
  // with no time gets the present. Returns how many were not there already.
  std::size_t record(const std::vector<Run>& runs);
  // The same for more runs than should be in memory at once. `next` gives some, and at last none.
  std::size_t record_batches(const std::function<std::vector<Run>()>& next);

  // Returns every run of the commit, exactly as recorded, newest first.
  [[nodiscard]] std::vector<Run> runs_of(const std::string& project, const std::string& commit,
                                         const std::optional<std::string>& hardware);

  // Returns runs that may be a baseline (clean, and not of a pull request), nearest commit first and then
  // newest first. All such runs of the nearest measured ancestor are among them. If those lack a valid value
  // from an ok case for a wanted series, the nearest run that has one is added, cut down to the cases
  // concerned.
  [[nodiscard]] std::vector<Run> baseline_runs(const BaselineQuery& query);

  // Returns the runs that may be a baseline on the nearest measured commits, oldest first. A series that
  // fewer than half of those commits have gets its own earlier values too. Other history adds nothing to the
  // cost.
  [[nodiscard]] std::vector<PastRun> past_runs(const PastQuery& query);

  // Keeps the text of a verdict file beside a run, if the run is stored and has no verdict yet.
  void record_verdict(const std::string& project, const std::string& run_id, const std::string& document);
  // Returns the verdicts of the runs that have one, in the runs' order.
  [[nodiscard]] std::vector<std::string> verdicts_of(const std::string& project,
                                                     const std::vector<std::string>& run_ids);

  // How long each case took in its last few runs, on any hardware.
  [[nodiscard]] std::vector<PastDuration> recent_durations(const std::string& project);

  // Lists runs oldest first, whether they are withdrawn or not.
  [[nodiscard]] std::vector<RunEntry> run_entries(const std::string& project, const RunFilter& filter);
  void withdraw(const std::string& project, const std::vector<std::string>& run_ids,
                const std::string& reason);
  void bring_back(const std::string& project, const std::vector<std::string>& run_ids);

  // The hardware on which any of the commits has a run that may be a baseline.
  [[nodiscard]] std::vector<std::string> baseline_hardware(const std::string& project,
                                                           const std::vector<std::string>& commits);

  // Lists runs oldest first.
  [[nodiscard]] std::vector<StoredRun> run_headers(const std::string& project, const HeaderFilter& filter);
  // Gives `visit` each of the runs with those ids, in that order, cut down to the query's cases and metric. A
  // run that has none of them is left out.
  void visit_results(const HistoryQuery& query, const std::vector<int>& runs,
                     const std::function<void(const Run&)>& visit);

  // Returns the stored commits that begin with `prefix`, so that a commit that git no longer has can still be
  // named.
  [[nodiscard]] std::vector<std::string> commits_starting_with(const std::string& project,
                                                               const std::string& prefix);
  [[nodiscard]] std::vector<std::string> projects();
  [[nodiscard]] std::vector<std::string> case_names(const std::string& project);
  [[nodiscard]] std::vector<std::string> hardware_names(const std::string& project);

  // Only the other files of regress/store/ use these two.
  [[nodiscard]] Database& database();
  [[nodiscard]] const HardwareAliases& aliases() const { return aliases_; }

 private:
  std::unique_ptr<Session> session_;
  HardwareAliases aliases_;
};

// Whether the private store has been created, so that a command that only reads need not create it.
[[nodiscard]] bool private_store_exists(const fs::path& home);

// Keeps the private server up until stop_private_store. Returns a URL that psql accepts.
std::string start_private_store(const fs::path& home);

enum class StopResult { stopped, was_not_running, still_in_use };
// A server that another pawl process is using stops when that one ends.
StopResult stop_private_store(const fs::path& home);

}  // namespace pawl::store
