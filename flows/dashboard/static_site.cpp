#include "flows/dashboard/static_site.h"

#include <fmt/core.h>
#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "core/in_parallel.h"
#include "core/io/log.h"
#include "core/results/units.h"
#include "core/text/json.h"
#include "core/text/text.h"
#include "dashboard_export/hosting/site_folder.h"
#include "flows/dashboard/source.h"
#include "flows/github/fetch.h"

namespace pawl::flows {
namespace {

using dashboard::CommitPair;

constexpr std::size_t kValuesPerShard = 8000;
constexpr std::size_t kMostSeriesPerShard = 128;
constexpr std::size_t kJudgedNeighbours = 20;
// GitHub Pages takes 1 GB in all. A verdict's row takes about 400 bytes.
constexpr std::size_t kDetailBytes = 200'000'000;
constexpr std::size_t kJudgedRows = 100'000;
// For fewer values than this, a further connection costs more than it saves.
constexpr std::size_t kValuesPerConnection = 50'000;

// The documents of a commit and of a verdict are named by their stamps, so the old site's can be kept.
class SiteWriter {
 public:
  SiteWriter(const Project& project, const dashboard::DataOptions& options, DashboardSource& source,
             dashboard::SiteFolder& site)
      : site_(site),
        data_(source.load_data()),
        runs_(source.runs_by_commit(std::nullopt)),
        sources_{&source} {
    const std::size_t values = data_.series.size() * data_.commits.size();
    while (sources_.size() < std::min(most_threads(), values / kValuesPerConnection))
      sources_.push_back(&more_sources_.emplace_back(project, options));
  }

  void write() {
    write_series();
    const dashboard::CommitDocuments documents = sources_[0]->commit_documents();
    const std::vector<CommitPair> pairs = pairs_to_judge();
    std::vector<Task> tasks;
    tasks.reserve(pairs.size());
    for (const CommitPair& pair : pairs)
      tasks.emplace_back([&](auto& source) { write_verdict(source, pair); });
    tasks.emplace_back([&](auto& /*source*/) {
      site_.add("index", dashboard::index_document(data_));
      site_.add("kernels", dashboard::kernels_document(data_));
      site_.add("recipes", dashboard::recipes_document(data_));
      site_.add("names", documents.names_document(data_));
    });
    for (const std::string& commit : commits_to_write(pairs))
      tasks.emplace_back([&, commit](auto& source) { write_commit(source, documents, commit); });
    share_among_sources(tasks);
    site_.add("stored", dump_json({{"commits", commits_}, {"verdicts", verdicts_}}));
  }

  [[nodiscard]] const dashboard::DashboardData& data() const { return data_; }

 private:
  using Task = std::function<void(DashboardSource&)>;

  void share_among_sources(const std::vector<Task>& tasks) {
    std::atomic<std::size_t> next = 0;
    const auto work_through = [&](std::size_t source) {
      for (std::size_t task = next++; task < tasks.size(); task = next++) tasks[task](*sources_[source]);
    };
    for_each_in_parallel(sources_.size(), work_through, 1);
  }

  void write_series() {
    const std::size_t per_shard =
        std::clamp<std::size_t>(kValuesPerShard / (data_.commits.size() + 1), 1, kMostSeriesPerShard);
    dashboard::SuiteMeans means(data_);
    std::vector<std::vector<std::string>> shards;
    const auto write_shards = [&](std::size_t first, std::span<const judge::Readings> readings) {
      const std::size_t written = shards.size();
      shards.resize(written + (readings.size() + per_shard - 1) / per_shard);
      const auto write_shard = [&](std::size_t shard) {
        std::vector<std::string> documents;
        for (std::size_t i = shard * per_shard; i < std::min((shard + 1) * per_shard, readings.size()); ++i) {
          shards[written + shard].push_back(data_.series[first + i].id);
          documents.push_back(
              dashboard::series_document(data_, first + i, readings[i], dashboard::CommitsAs::places));
        }
        site_.add(fmt::format("series-{}", written + shard), "[" + join(documents, ",") + "]");
      };
      for_each_in_parallel(shards.size() - written, write_shard, 1);
      for (std::size_t i = 0; i < readings.size(); ++i) means.add(first + i, readings[i]);
    };
    std::vector<store::Store*> stores(sources_.size());
    std::ranges::transform(sources_, stores.begin(), &DashboardSource::store);
    dashboard::visit_series(data_, stores, 0, data_.series.size(), write_shards);
    site_.add("shards", dump_json(shards));
    site_.add("overview", dashboard::overview_document(data_, means));
  }

  // The room for verdicts is limited, so the one that the view opens with comes first, and then the alerts'.
  [[nodiscard]] std::vector<CommitPair> pairs_to_judge() const {
    std::vector<CommitPair> wanted = dashboard::ranges_in_overview(data_);
    const std::vector<dashboard::Commit>& commits = data_.commits;
    for (std::size_t back = 1; back < commits.size() && back <= kJudgedNeighbours; ++back) {
      wanted.emplace(back == 1 ? wanted.begin() : wanted.end(), commits[commits.size() - back - 1].commit,
                     commits[commits.size() - back].commit);
    }
    std::vector<CommitPair> pairs;
    for (const CommitPair& pair : wanted) {
      if (pairs.size() * data_.series.size() >= kJudgedRows) break;
      if (runs_.contains(pair.first) && runs_.contains(pair.second) && std::ranges::count(pairs, pair) == 0)
        pairs.push_back(pair);
    }
    return pairs;
  }

  // The room for details is limited, so the commits of `pairs` come first, and then the newest.
  [[nodiscard]] std::vector<std::string> commits_to_write(const std::vector<CommitPair>& pairs) const {
    std::vector<std::string> wanted;
    for (const auto& [base, head] : pairs) wanted.insert(wanted.end(), {base, head});
    for (const auto& [good, bad] : dashboard::ranges_in_overview(data_))
      wanted.insert(wanted.end(), {good, bad});
    std::vector<dashboard::Commit> others = data_.commits;
    others.insert(others.end(), data_.other_commits.begin(), data_.other_commits.end());
    std::ranges::stable_sort(others, {}, &dashboard::Commit::time);
    for (auto other = others.rbegin(); other != others.rend(); ++other) wanted.push_back(other->commit);
    std::set<std::string> seen;
    std::erase_if(wanted, [&](const std::string& commit) {
      return !runs_.contains(commit) || !seen.insert(commit).second;
    });
    return wanted;
  }

  void write_commit(DashboardSource& source, const dashboard::CommitDocuments& documents,
                    const std::string& commit) {
    const std::string stamp = source.stamp_of(runs_.at(commit));
    const bool has_details = detail_bytes_ < kDetailBytes;
    const std::optional<std::size_t> kept = has_details ? site_.keep("details-" + stamp) : 0;
    detail_bytes_ += kept.value_or(0);
    const bool has_values = site_.keep("values-" + stamp).has_value();
    if (!has_values || !kept) {
      const dashboard::CommitRuns runs = source.read_values(runs_.at(commit), !kept);
      if (!has_values) site_.add("values-" + stamp, documents.values_document(runs));
      if (!kept)
        detail_bytes_ +=
            site_.add("details-" + stamp, dashboard::details_document(commit, documents.details(runs)));
    }
    const std::scoped_lock lock(listing_);
    commits_[commit] = {{"stamp", stamp}, {"has_details", has_details}};
  }

  void write_verdict(DashboardSource& source, const CommitPair& pair) {
    const auto& [base, head] = pair;
    try {
      const std::string name = "verdict-" + source.verdict_stamp(runs_.at(base), runs_.at(head));
      if (!site_.keep(name)) site_.add(name, dashboard::compare_document(source.compare(base, head)));
      const std::scoped_lock lock(listing_);
      verdicts_[source.stamp_of(runs_.at(base)) + source.stamp_of(runs_.at(head))] = name;
    } catch (const InputError& error) {
      // One old commit's broken file of accepted regressions must not stop the site.
      warn(fmt::format("the site has no verdict on {}: {}", short_commit(head), error.what()));
    }
  }

  dashboard::SiteFolder& site_;
  const dashboard::DashboardData data_;
  const DashboardSource::RunsByCommit runs_;
  std::deque<DashboardSource> more_sources_;
  std::vector<DashboardSource*> sources_;
  std::atomic<std::size_t> detail_bytes_ = 0;
  std::mutex listing_;
  std::map<std::string, dashboard::Json> commits_;
  TextMap verdicts_;  // By the two commits' stamps.
};

}  // namespace

void write_static_site(const Project& project, const dashboard::DataOptions& options,
                       const fs::path& folder) {
  fetch_whole_history(project);
  DashboardSource source(project, options);
  dashboard::SiteFolder site(folder);
  SiteWriter writer(project, options, source, site);
  writer.write();
  site.publish();
  const dashboard::DashboardData& data = writer.data();
  inform(fmt::format("wrote {}: {} series over {}, {}", shown_path(folder / "index.html"), data.series.size(),
                     count_of(data.commits.size(), "commit"),
                     format_value(static_cast<double>(site.bytes()), "B")));
  if (data.commits.empty()) {
    inform(fmt::format("{} has no clean run yet; commit, and start with `pawl run` or `pawl record`",
                       data.branch));
  }
}

}  // namespace pawl::flows
