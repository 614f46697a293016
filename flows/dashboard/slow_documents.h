// The live documents that take long to make. They are made beside the other requests, and kept for a while.
#pragma once

#include <deque>
#include <future>
#include <memory>
#include <mutex>

#include "dashboard_export/hosting/http_server.h"
#include "flows/dashboard/source.h"

namespace pawl::flows {

// Turns the exception that is being handled into a reply. Only the log learns why the store failed.
[[nodiscard]] dashboard::ApiReply reply_to_failure();

// One thread asks, and the threads of the requests call the answers.
class SlowDocuments {
 public:
  SlowDocuments(const Project& project, dashboard::DataOptions options)
      : project_(project), options_(std::move(options)) {}

  // The stamp says whether a document that was kept is still the right one.
  [[nodiscard]] dashboard::ApiAnswer verdict(const std::string& stamp, const dashboard::CommitPair& commits);
  // With `series`, the document has only the series of that id.
  [[nodiscard]] dashboard::ApiAnswer details(const std::string& stamp,
                                             const std::vector<store::StoredRun>& runs,
                                             const std::optional<std::string>& series);
  // The next document gets a new connection.
  void disconnect() { lane_.reset(); }

 private:
  struct Made {
    dashboard::ApiReply reply;
    dashboard::Details details;
  };
  struct Lane {
    Lane(const Project& project, const dashboard::DataOptions& options) : source(project, options) {}
    DashboardSource source;
    std::mutex turn;
  };

  [[nodiscard]] std::shared_future<Made> find_or_start(const std::string& name,
                                                       std::function<Made(DashboardSource&)> make);

  const Project& project_;
  dashboard::DataOptions options_;
  std::shared_ptr<Lane> lane_;
  std::deque<std::pair<std::string, std::shared_future<Made>>>
      kept_;  // The one that was used last comes last.
};

}  // namespace pawl::flows
