// One connection to the store, and the checkout beside it, as the dashboard reads them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "dashboard_export/documents/commit_documents.h"
#include "dashboard_export/documents/documents.h"
#include "flows/project/run_finder.h"

namespace pawl::flows {

class DashboardSource {
 public:
  // Connects if there is a store. The dashboard never creates a store, and never migrates a shared one.
  DashboardSource(const Project& project, const dashboard::DataOptions& options);

  [[nodiscard]] dashboard::DashboardData load_data();
  // Gives a text that changes whenever the result of load_data() would.
  [[nodiscard]] std::string change_mark();
  // Returns null if there is no store.
  [[nodiscard]] store::Store* store() { return project_.has_store() ? &finder_.store() : nullptr; }

  // The runs that describe each commit, or only the one given, newest first.
  using RunsByCommit = std::map<std::string, std::vector<store::StoredRun>>;
  [[nodiscard]] RunsByCommit runs_by_commit(const std::optional<std::string>& commit);
  // Unlike on the command line, `revision` never names a file. Throws InputError if there is no run.
  [[nodiscard]] std::vector<store::StoredRun> runs_of_revision(const std::string& revision);

  [[nodiscard]] dashboard::CommitDocuments commit_documents();
  [[nodiscard]] dashboard::CommitRuns read_values(const std::vector<store::StoredRun>& runs,
                                                  bool with_details);
  // Where the two commits were paired, the paired rows and their causes replace those of the stored runs.
  [[nodiscard]] judge::Verdict compare(const std::string& base_commit, const std::string& head_commit);

  // A stamp changes whenever the documents of those runs could, or the verdict on them.
  [[nodiscard]] std::string stamp_of(const std::vector<store::StoredRun>& runs) const;
  [[nodiscard]] std::string verdict_stamp(const std::vector<store::StoredRun>& base,
                                          const std::vector<store::StoredRun>& head);

 private:
  [[nodiscard]] std::vector<Run> runs_at(const std::string& commit);

  const Project& project_;
  RunFinder finder_;
  std::size_t commits_;
  std::string program_and_settings_;
};

}  // namespace pawl::flows
