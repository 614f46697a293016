#include "flows/dashboard/static_site.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/io/log.h"
#include "core/results/units.h"
#include "core/text/json.h"
#include "core/text/text.h"
#include "dashboard_export/documents/commit_values.h"
#include "dashboard_export/hosting/site_folder.h"
#include "flows/dashboard/source.h"
#include "flows/github/fetch.h"

namespace pawl::flows {
namespace {

using dashboard::CommitPair;

constexpr std::size_t kSeriesPerShard = 8;
constexpr std::size_t kJudgedNeighbours = 20;
// GitHub Pages takes 1 GB in all.
constexpr std::size_t kDetailBytes = 200'000'000;

class SiteWriter {
 public:
  SiteWriter(DashboardSource& source, dashboard::SiteFolder& site)
      : source_(source), site_(site), data_(source.load_data()) {}

  void write() {
    write_series();
    site_.add("index", dashboard::index_document(data_));
    site_.add("kernels", dashboard::kernels_document(data_));
    site_.add("recipes", dashboard::recipes_document(data_));
    const std::vector<CommitPair> pairs = pairs_to_judge();
    write_commits(pairs);
    for (const auto& [base, head] : pairs) write_verdict(base, head);
    site_.add("stored", dump_json({{"commits", commits_}, {"details", details_}, {"verdicts", verdicts_}}));
  }

  [[nodiscard]] const dashboard::DashboardData& data() const { return data_; }

 private:
  void write_series() {
    dashboard::SuiteMeans means(data_);
    std::vector<std::vector<std::string>> shards;
    std::vector<std::string> documents;
    const std::size_t count = data_.series.size();
    source_.visit_series(data_, 0, count, [&](std::size_t series, const judge::Readings& readings) {
      means.add(series, readings);
      if (documents.empty()) shards.emplace_back();
      shards.back().push_back(data_.series[series].id);
      documents.push_back(dashboard::series_document(data_, series, readings, dashboard::CommitsAs::places));
      if (documents.size() < kSeriesPerShard && series + 1 < count) return;
      site_.add(fmt::format("series-{}", shards.size() - 1), "[" + join(documents, ",") + "]");
      documents.clear();
    });
    site_.add("shards", dump_json(shards));
    site_.add("overview", dashboard::overview_document(data_, means));
  }

  [[nodiscard]] std::vector<CommitPair> pairs_to_judge() const {
    std::vector<CommitPair> pairs = dashboard::ranges_in_overview(data_);
    const std::vector<dashboard::Commit>& commits = data_.commits;
    for (std::size_t back = 1; back < commits.size() && back <= kJudgedNeighbours; ++back)
      pairs.emplace_back(commits[commits.size() - back - 1].commit, commits[commits.size() - back].commit);
    return pairs;
  }

  // The room for details is limited, so the commits of `pairs` come first, and then the newest.
  void write_commits(const std::vector<CommitPair>& pairs) {
    std::vector<std::string> wanted;
    for (const auto& [base, head] : pairs) wanted.insert(wanted.end(), {base, head});
    std::vector<dashboard::Commit> others = data_.commits;
    others.insert(others.end(), data_.other_commits.begin(), data_.other_commits.end());
    std::stable_sort(others.begin(), others.end(),
                     [](const auto& one, const auto& other) { return one.time < other.time; });
    for (auto other = others.rbegin(); other != others.rend(); ++other) wanted.push_back(other->commit);

    dashboard::CommitValues values(data_);
    std::size_t detail_bytes = 0;
    for (const std::string& commit : wanted) {
      const std::vector<Run> runs = places_.contains(commit) ? std::vector<Run>() : source_.runs_at(commit);
      if (runs.empty()) continue;
      const std::size_t place = places_[commit] = commits_.size();
      commits_.push_back(commit);
      site_.add(fmt::format("commit-{}", place), values.add(runs));
      if (detail_bytes > kDetailBytes) continue;
      const std::string details = dashboard::details_document(runs);
      detail_bytes += details.size();
      if (detail_bytes > kDetailBytes) continue;
      site_.add(fmt::format("details-{}", place), details);
      details_.push_back(place);
    }
    site_.add("names", values.names_document());
  }

  void write_verdict(const std::string& base, const std::string& head) {
    if (!places_.contains(base) || !places_.contains(head)) return;
    const std::string name = fmt::format("{}-{}", places_.at(base), places_.at(head));
    if (contains(verdicts_, name)) return;
    try {
      const judge::Verdict verdict =
          source_.compare(source_.runs_of_revision(base), source_.runs_of_revision(head));
      site_.add("verdict-" + name, dashboard::compare_document(verdict));
      verdicts_.push_back(name);
    } catch (const InputError& error) {
      // One old commit's broken file of accepted regressions must not stop the site.
      warn(fmt::format("the site has no verdict on {}: {}", short_commit(head), error.what()));
    }
  }

  DashboardSource& source_;
  dashboard::SiteFolder& site_;
  const dashboard::DashboardData data_;
  std::vector<std::string> commits_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::size_t> details_;
  std::vector<std::string> verdicts_;
};

}  // namespace

void write_static_site(const Project& project, const dashboard::DataOptions& options,
                       const fs::path& folder) {
  fetch_whole_history(project);
  DashboardSource source(project, options);
  dashboard::SiteFolder site(folder);
  SiteWriter writer(source, site);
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
