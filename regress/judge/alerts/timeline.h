// The baseline branch's recent runs, series by series: what the nightly report is made from.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/results/spellings.h"
#include "regress/judge/series_values.h"
#include "regress/judge/steps/history.h"

namespace pawl::judge {

// The baseline branch's commits, oldest first: the "line" on which runs and alerts are placed.
class OrderedCommits {
 public:
  // Appends a commit that may lie any distance after the last one. Returns false if it is here already.
  bool add(const std::string& commit);
  // Appends a commit whose parent is the last one.
  void add_child(const std::string& commit);

  [[nodiscard]] const std::vector<std::string>& commits() const { return commits_; }
  // Returns -1 for a commit that is not here, so that it counts as older than every commit that is.
  [[nodiscard]] std::ptrdiff_t place(const std::string& commit) const;
  // Counts the commits after `good`, up to and including `bad`. Returns 0 if git cannot tell.
  [[nodiscard]] std::size_t count(const std::string& good, const std::string& bad) const;

 private:
  std::vector<std::string> commits_;
  std::vector<bool> follows_parent_;
  std::unordered_map<std::string, std::ptrdiff_t> places_;
};

struct TimelineRun {
  int id = 0;  // A run that was recorded later has a larger id.
  std::string hardware;
  std::size_t commit = 0;     // A place in the line.
  std::size_t toolchain = 0;  // A place in Timeline::toolchains.
  Timestamp time;
  bool is_news = true;  // No earlier nightly has seen the run.
};

// A case that has failed lately.
struct FailingCase {
  std::string hardware;
  CaseId id;
  std::vector<PastStatus> statuses;  // Oldest first.
};

struct Timeline {
  OrderedCommits line;
  std::vector<TextMap> toolchains;
  std::vector<TimelineRun> runs;     // The runs are sorted by commit, and then by time.
  std::vector<SeriesValues> tracks;  // Each series that has a value has a track. They are sorted by id.
  std::vector<std::vector<int>> stored_series;  // For each track, the ids of the stored series that it joins.
  std::vector<FailingCase> failures;
  Spellings spellings;  // The stored ids that tracks and failures join.

  [[nodiscard]] const std::string& commit_of(std::uint32_t run) const {
    return line.commits().at(runs.at(run).commit);
  }
};

}  // namespace pawl::judge
