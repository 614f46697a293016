#include "flows/dashboard/live_site.h"

#include <fmt/core.h>
#include <array>
#include <future>
#include <memory>
#include <unordered_map>

#include "core/io/log.h"
#include "flows/dashboard/slow_documents.h"

namespace pawl::flows {
namespace {

using dashboard::ApiAnswer;
using dashboard::ApiReply;
using dashboard::ApiRequest;
using dashboard::error_document;

// A store that takes longer than this to load is reloaded on another thread, while the old data is served.
constexpr Seconds kPatience{0.5};
// Such a store and its checkout are looked at only so often, and not for each request.
constexpr Seconds kLookInterval{1};

// The data and documents that need the whole store. They are made again only when the store changes.
struct SiteCache {
  std::string mark;
  dashboard::DashboardData data;
  std::map<std::string, ApiReply> documents;
  std::unordered_map<std::string, std::size_t> series_by_id;
  Seconds cost{};
};

SiteCache make_cache(DashboardSource& source) {
  const Stopwatch watch;
  SiteCache cache{source.change_mark(), source.load_data()};
  const dashboard::DashboardData& data = cache.data;
  dashboard::SuiteMeans means(data);
  dashboard::visit_series(data, std::array{source.store()}, 0, data.series.size(),
                          [&](std::size_t first, std::span<const judge::Readings> all) {
                            for (const judge::Readings& readings : all) means.add(first++, readings);
                          });
  for (std::size_t i = 0; i < data.series.size(); ++i) cache.series_by_id[data.series[i].id] = i;
  cache.documents = {{"overview", dashboard::overview_document(data, means)},
                     {"index", dashboard::index_document(data)},
                     {"kernels", dashboard::kernels_document(data)},
                     {"recipes", dashboard::recipes_document(data)}};
  cache.cost = watch.elapsed();
  return cache;
}

ApiAnswer at_once(ApiReply reply) {
  return [reply = std::move(reply)] { return reply; };
}

class LiveSite {
 public:
  LiveSite(const Project& project, dashboard::DataOptions options)
      : project_(project),
        options_(std::move(options)),
        cache_(make_cache(source())),
        slow_(project, options_) {}

  ApiAnswer answer(const ApiRequest& request) {
    try {
      return route(request);
    } catch (const Interrupted&) {
      throw;
    } catch (const InputError&) {
      return at_once(reply_to_failure());
    } catch (const std::exception&) {
      // The next request connects anew, because a lost connection does not recover.
      source_.reset();
      slow_.disconnect();
      return at_once(reply_to_failure());
    }
  }

 private:
  DashboardSource& source() {
    if (!source_) source_ = std::make_unique<DashboardSource>(project_, options_);
    return *source_;
  }

  // One look serves all of the requests that were waiting when it began.
  void refresh(const ApiRequest& request) {
    const Seconds age = since_look_.elapsed();
    if (source_ && (age < request.since_asked.elapsed() || (cache_.cost > kPatience && age < kLookInterval)))
      return;
    since_look_ = {};
    runs_of_revisions_.clear();
    verdict_stamps_.clear();
    if (next_.valid()) {
      if (next_.wait_for(Seconds::zero()) != std::future_status::ready) return;
      cache_ = next_.get();
    }
    if (source().change_mark() == cache_.mark) return;
    // Connecting edits the environment, so it is done here and not on the other thread.
    source_ = std::make_unique<DashboardSource>(project_, options_);
    slow_.disconnect();
    if (cache_.cost <= kPatience) {
      cache_ = make_cache(*source_);
      return;
    }
    next_ = std::async(std::launch::async, [own = std::make_unique<DashboardSource>(project_, options_)] {
      return make_cache(*own);
    });
  }

  const std::vector<store::StoredRun>& runs_named(const ApiRequest& request, const std::string& parameter) {
    const auto given = request.query.find(parameter);
    if (given == request.query.end() || given->second.empty())
      throw InputError(fmt::format("{} needs the parameter {}=REV", request.name, parameter));
    std::vector<store::StoredRun>& runs = runs_of_revisions_[given->second];
    if (runs.empty()) runs = source().runs_of_revision(given->second);
    return runs;
  }

  ApiAnswer compare(const ApiRequest& request) {
    const std::vector<store::StoredRun>& base = runs_named(request, "base");
    const std::vector<store::StoredRun>& head = runs_named(request, "head");
    const dashboard::CommitPair commits{base.front().header.commit, head.front().header.commit};
    std::string& stamp = verdict_stamps_[commits];
    if (stamp.empty()) stamp = source().verdict_stamp(base, head);
    return slow_.verdict(stamp, commits);
  }

  ApiAnswer details(const ApiRequest& request) {
    const std::vector<store::StoredRun>& runs = runs_named(request, "commit");
    const auto series = request.query.find("series");
    return slow_.details(source().stamp_of(runs), runs,
                         series == request.query.end() ? std::nullopt : std::optional(series->second));
  }

  ApiReply series_reply(const std::string& id) {
    const auto found = cache_.series_by_id.find(id);
    if (found == cache_.series_by_id.end())
      return {error_document(fmt::format("there is no series '{}'; search for it by name", id)), 404};
    std::string document;
    dashboard::visit_series(cache_.data, std::array{source().store()}, found->second, found->second + 1,
                            [&](std::size_t series, std::span<const judge::Readings> one) {
                              document = dashboard::series_document(cache_.data, series, one[0],
                                                                    dashboard::CommitsAs::names);
                            });
    return document;
  }

  ApiAnswer route(const ApiRequest& request) {
    constexpr std::string_view kSeries = "series/";
    refresh(request);
    if (request.name == "compare") return compare(request);
    if (request.name == "details") return details(request);
    if (request.name.starts_with(kSeries)) return at_once(series_reply(request.name.substr(kSeries.size())));
    if (cache_.documents.contains(request.name)) return at_once(cache_.documents.at(request.name));
    return at_once({error_document(unknown_word(
                        "document", request.name,
                        {"overview", "index", "series/ID", "compare", "details", "kernels", "recipes"})),
                    404});
  }

  const Project& project_;
  dashboard::DataOptions options_;
  std::unique_ptr<DashboardSource> source_;
  SiteCache cache_;
  std::future<SiteCache> next_;
  SlowDocuments slow_;
  // What the last look has found so far.
  Stopwatch since_look_;
  std::map<std::string, std::vector<store::StoredRun>> runs_of_revisions_;
  std::map<dashboard::CommitPair, std::string> verdict_stamps_;
};

}  // namespace

void serve_live_site(const Project& project, const dashboard::DataOptions& options,
                     const dashboard::ServerAddress& address,
                     const std::function<void(const std::string&)>& ready) {
  dashboard::HttpServer server(address);
  if (!address.is_loopback())
    warn(fmt::format("whoever can reach {} can read all results, as pawl serve has no login", server.url()));
  LiveSite site(project, options);
  ready(server.url());
  try {
    server.run([&](const ApiRequest& request) { return site.answer(request); });
  } catch (const Interrupted&) {
    inform("stopped");
  }
}

}  // namespace pawl::flows
