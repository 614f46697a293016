#include "flows/dashboard/slow_documents.h"

#include <algorithm>

#include "core/io/log.h"

namespace pawl::flows {

dashboard::ApiReply reply_to_failure() {
  try {
    throw;
  } catch (const InputError& error) {
    return {dashboard::error_document(error.what()), 400};
  } catch (const std::exception& error) {
    // The error names hosts and roles.
    warn(error.what());
    return {dashboard::error_document("the store cannot be read; the log of pawl serve says why"), 503};
  }
}

std::shared_future<SlowDocuments::Made> SlowDocuments::find_or_start(
    const std::string& name, std::function<Made(DashboardSource&)> make) {
  constexpr std::size_t kMostKept = 16;
  const auto has_failed = [](const auto& entry) {
    return entry.second.wait_for(Seconds::zero()) == std::future_status::ready &&
           entry.second.get().reply.status != 200;
  };
  // A lost connection does not recover.
  if (std::erase_if(kept_, has_failed) > 0) disconnect();
  if (const auto found = std::ranges::find(kept_, name, &decltype(kept_)::value_type::first);
      found != kept_.end()) {
    std::rotate(found, found + 1, kept_.end());
    return kept_.back().second;
  }
  // Connecting edits the environment, so it is done on this thread.
  if (!lane_) lane_ = std::make_shared<Lane>(project_, options_);
  const auto make_in_turn = [shared = lane_, make = std::move(make)]() mutable {
    const std::shared_ptr<Lane> lane = std::move(shared);
    const std::scoped_lock lock(lane->turn);
    try {
      return make(lane->source);
    } catch (const std::exception&) {
      return Made{reply_to_failure()};
    }
  };
  if (kept_.size() == kMostKept) kept_.pop_front();
  return kept_.emplace_back(name, std::async(std::launch::deferred, make_in_turn)).second;
}

dashboard::ApiAnswer SlowDocuments::verdict(const std::string& stamp, const dashboard::CommitPair& commits) {
  const auto make = [commits](DashboardSource& source) {
    return Made{dashboard::compare_document(source.compare(commits.first, commits.second))};
  };
  return [made = find_or_start("verdict " + stamp, make)] { return made.get().reply; };
}

dashboard::ApiAnswer SlowDocuments::details(const std::string& stamp,
                                            const std::vector<store::StoredRun>& runs,
                                            const std::optional<std::string>& series) {
  const std::string& commit = runs.front().header.commit;
  const auto make = [runs, commit](DashboardSource& source) {
    dashboard::Details details = source.commit_documents().details(source.read_values(runs, true));
    std::ranges::sort(details, {}, &dashboard::SeriesDetails::id);
    return Made{dashboard::details_document(commit, details), std::move(details)};
  };
  return [made = find_or_start("details " + stamp, make), commit, series]() -> dashboard::ApiReply {
    const auto& [whole, details] = made.get();
    if (!series || whole.status != 200) return whole;
    return dashboard::details_document(
        commit, std::ranges::equal_range(details, *series, {}, &dashboard::SeriesDetails::id));
  };
}

}  // namespace pawl::flows
