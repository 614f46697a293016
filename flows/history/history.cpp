#include "flows/history/history.h"

#include <fmt/core.h>

#include "core/io/log.h"
#include "core/text/text.h"

namespace pawl::flows {
namespace {

void explain_emptiness(store::Store& store, store::HistoryQuery query) {
  const std::vector<std::string> names = store.case_names(query.project);
  if (names.empty())
    return inform(
        fmt::format("nothing is stored for {} yet; start with `pawl run` or `pawl record`", query.project));
  const std::vector<std::string> hardware = store.hardware_names(query.project);
  if (query.hardware && !contains(hardware, *query.hardware))
    throw InputError("--hardware", unknown_word("hardware", *query.hardware, hardware));
  for (const std::string& glob : query.globs) {
    const std::string name = glob.substr(0, glob.find('['));
    if (name.find_first_of("*?") == std::string::npos && !contains(names, name) && !contains(names, glob)) {
      throw InputError(unknown_word("benchmark", name, names));
    }
  }
  if (const std::optional<std::string> wanted = std::exchange(query.metric, std::nullopt)) {
    std::vector<std::string> metrics;
    for (const Run& run : store.history(query)) {
      for (const CaseResult& result : run.results) {
        for (const auto& metric : result.metrics) add_once(metrics, metric.first);
      }
    }
    if (!metrics.empty()) throw InputError("--metric", unknown_word("metric", *wanted, metrics));
  }
  const std::size_t withdrawn = store.run_entries(query.project, {.only_withdrawn = true}).size();
  inform(withdrawn == 0 ? "no stored value matches"
                        : fmt::format("no stored value matches; `pawl withdraw --list` shows {}",
                                      count_of(withdrawn, "withdrawn run")));
}

}  // namespace

std::vector<Run> read_history(const Project& project, store::HistoryQuery query) {
  if (!project.has_store()) {
    inform("nothing is stored yet; start with `pawl run` or `pawl record`");
    return {};
  }
  store::Store store(project.store_location());
  query.project = project.name_in(store);
  if (query.hardware) query.hardware = project.config.hardware_aliases.name_of(*query.hardware);
  std::vector<Run> runs = store.history(query);
  if (runs.empty()) explain_emptiness(store, query);
  return runs;
}

}  // namespace pawl::flows
