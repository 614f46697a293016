#include "flows/dashboard/live_site.h"

#include <fmt/core.h>
#include <algorithm>
#include <future>
#include <memory>

#include "core/io/log.h"
#include "flows/dashboard/source.h"

namespace pawl::flows {
namespace {

using dashboard::ApiReply;
using dashboard::ApiRequest;
using dashboard::error_document;

// A store that takes longer than this to load is reloaded on another thread, while the old data is served.
constexpr Seconds kPatience{0.5};

// The data and documents that need the whole store. They are made again only when the store changes.
struct SiteCache {
  std::string mark;
  dashboard::DashboardData data;
  TextMap documents;
  Seconds cost{};
};

SiteCache make_cache(DashboardSource& source) {
  const Stopwatch watch;
  SiteCache cache{source.change_mark(), source.load_data()};
  const dashboard::DashboardData& data = cache.data;
  dashboard::SuiteMeans means(data);
  source.visit_series(data, 0, data.series.size(), [&](std::size_t series, const judge::Readings& readings) {
    means.add(series, readings);
  });
  cache.documents = {{"overview", dashboard::overview_document(data, means)},
                     {"index", dashboard::index_document(data)},
                     {"kernels", dashboard::kernels_document(data)},
                     {"recipes", dashboard::recipes_document(data)}};
  cache.cost = watch.elapsed();
  return cache;
}

class LiveSite {
 public:
  LiveSite(const Project& project, dashboard::DataOptions options)
      : project_(project), options_(std::move(options)), cache_(make_cache(source())) {}

  ApiReply answer(const ApiRequest& request) {
    try {
      return route(request);
    } catch (const Interrupted&) {
      throw;
    } catch (const InputError& error) {
      return {error_document(error.what()), 400};
    } catch (const std::exception& error) {
      // The error names hosts and roles, so only the log gets it. The next request connects anew, because a
      // lost connection does not recover.
      warn(error.what());
      source_.reset();
      return {error_document("the store cannot be read; the log of pawl serve says why"), 503};
    }
  }

 private:
  DashboardSource& source() {
    if (!source_) source_ = std::make_unique<DashboardSource>(project_, options_);
    return *source_;
  }

  void refresh() {
    if (next_.valid()) {
      if (next_.wait_for(Seconds::zero()) != std::future_status::ready) return;
      cache_ = next_.get();
    }
    if (source().change_mark() == cache_.mark) return;
    // Connecting edits the environment, so it is done here and not on the other thread.
    source_ = std::make_unique<DashboardSource>(project_, options_);
    if (cache_.cost <= kPatience) {
      cache_ = make_cache(*source_);
      return;
    }
    next_ = std::async(std::launch::async, [own = std::make_unique<DashboardSource>(project_, options_)] {
      return make_cache(*own);
    });
  }

  std::vector<Run> runs_named(const ApiRequest& request, const std::string& parameter) {
    const auto revision = request.query.find(parameter);
    if (revision == request.query.end() || revision->second.empty())
      throw InputError(fmt::format("{} needs the parameter {}=REV", request.name, parameter));
    return source().runs_of_revision(revision->second);
  }

  ApiReply series_reply(const std::string& id) {
    const dashboard::DashboardData& data = cache_.data;
    const auto found = std::find_if(data.series.begin(), data.series.end(),
                                    [&](const dashboard::SeriesInfo& series) { return series.id == id; });
    if (found == data.series.end())
      return {error_document(fmt::format("there is no series '{}'; search for it by name", id)), 404};
    const std::size_t place = found - data.series.begin();
    ApiReply reply;
    source().visit_series(data, place, place + 1, [&](std::size_t series, const judge::Readings& readings) {
      reply.json = dashboard::series_document(data, series, readings, dashboard::CommitsAs::names);
    });
    return reply;
  }

  ApiReply route(const ApiRequest& request) {
    constexpr std::string_view kSeries = "series/";
    if (request.name == "compare") {
      const std::vector<Run> base = runs_named(request, "base");
      return {dashboard::compare_document(source().compare(base, runs_named(request, "head")))};
    }
    if (request.name == "details") return {dashboard::details_document(runs_named(request, "commit"))};
    refresh();
    if (request.name.starts_with(kSeries)) return series_reply(request.name.substr(kSeries.size()));
    if (cache_.documents.contains(request.name)) return {cache_.documents.at(request.name)};
    return {error_document(
                unknown_word("document", request.name,
                             {"overview", "index", "series/ID", "compare", "details", "kernels", "recipes"})),
            404};
  }

  const Project& project_;
  dashboard::DataOptions options_;
  std::unique_ptr<DashboardSource> source_;
  SiteCache cache_;
  std::future<SiteCache> next_;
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
