// One connection to the store, and the checkout beside it, as the dashboard reads them.
#pragma once

#include <functional>
#include <string>
#include <vector>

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
  // Calls dashboard::visit_series() with this connection.
  void visit_series(const dashboard::DashboardData& data, std::size_t first, std::size_t end,
                    const std::function<void(std::size_t, const judge::Readings&)>& visit);

  // The runs that describe a commit, newest first; there may be none.
  [[nodiscard]] std::vector<Run> runs_at(const std::string& commit);
  // Unlike on the command line, `revision` never names a file. Throws InputError if there is no run.
  [[nodiscard]] std::vector<Run> runs_of_revision(const std::string& revision);
  // Where the two commits were paired, the paired rows and their causes replace those of the stored runs.
  [[nodiscard]] judge::Verdict compare(const std::vector<Run>& base, const std::vector<Run>& head);

 private:
  const Project& project_;
  RunFinder finder_;
  std::size_t commits_;
};

}  // namespace pawl::flows
