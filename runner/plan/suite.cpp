#include "runner/plan/suite.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "core/text/text.h"
#include "core/text/yaml.h"

namespace pawl::runner {
namespace {

constexpr int kSuiteVersion = 1;

std::vector<Located> words_in(const std::vector<YamlValue>& values) {
  std::vector<Located> words;
  words.reserve(values.size());
  for (const YamlValue& value : values) words.push_back({value.text(), value.place()});
  return words;
}

SuiteEntry read_entry(const YamlValue& entry, const CaseSettings& suite_settings) {
  if (!entry.is_map())
    return {.names = words_in(entry.items()), .settings = suite_settings, .place = entry.place()};
  const CaseSettings settings = CaseSettings::read(entry, {"name", "tags", "params"}).over(suite_settings);
  SuiteEntry result{
      words_in(entry.items_at("name")), words_in(entry.items_at("tags")), {}, settings, entry.place()};
  if (result.names.empty() && result.tags.empty())
    entry.fail("this entry selects nothing; give it a name or tags");
  if (const auto params = entry.find("params")) {
    for (const auto& [name, values] : params->members()) {
      result.params.push_back({{name, values.key_place()}, words_in(values.items())});
      if (result.params.back().values.empty())
        values.fail(fmt::format("'{}' has no values; list at least one", name));
    }
  }
  return result;
}

class EntryExpander {
 public:
  EntryExpander(const SuiteEntry& entry, const Catalog& catalog, OnUnknownName on_unknown_name)
      : entry_(entry), catalog_(catalog), unknowns_(on_unknown_name) {}

  void count(limits::CaseTally& tally) const {
    for (const Benchmark* benchmark : named_benchmarks()) {
      const std::vector<TextMap> starts = starting_points(*benchmark);
      if (starts.empty()) continue;
      std::size_t bytes = 0;
      for (const TextMap& start : starts)
        bytes = std::max(bytes, limits::label_bytes(benchmark->name, start));
      if (const auto excess = tally_grid(axes_for(*benchmark), starts.size(), bytes, tally))
        throw InputError(entry_.place, *excess);
    }
  }

  [[nodiscard]] std::vector<SuiteCase> cases() const {
    const std::vector<const Benchmark*> benchmarks = named_benchmarks();
    check_tags(benchmarks);
    std::vector<SuiteCase> result;
    for (const Benchmark* benchmark : benchmarks) {
      const std::vector<TextMap> starts = starting_points(*benchmark);
      if (starts.empty()) continue;
      const std::vector<TextMap> grid = cross_product(axes_for(*benchmark));
      for (const TextMap& start : starts) {
        for (TextMap params : grid) {
          params.insert(start.begin(), start.end());
          result.push_back({benchmark, benchmark->id_of(std::move(params)), entry_.settings});
        }
      }
    }
    if (result.empty()) refuse(entry_.place, "no case has all of this entry's tags; remove one");
    return result;
  }

 private:
  void refuse(const std::string& place, const std::string& message) const {
    if (unknowns_ == OnUnknownName::refuse) throw InputError(place, message);
  }

  [[nodiscard]] std::vector<const Benchmark*> named_benchmarks() const {
    std::vector<const Benchmark*> found;
    std::set<const Benchmark*> seen;
    for (const Located& glob :
         entry_.names.empty() ? std::vector<Located>{{"*", entry_.place}} : entry_.names) {
      bool is_known = false;
      for (const Benchmark& benchmark : catalog_.benchmarks) {
        if (!glob_match(glob.text, benchmark.name)) continue;
        is_known = true;
        if (seen.insert(&benchmark).second) found.push_back(&benchmark);
      }
      if (!is_known) refuse(glob.place, unknown_word("benchmark", glob.text, catalog_.names()));
    }
    return found;
  }

  void check_tags(const std::vector<const Benchmark*>& benchmarks) const {
    std::vector<std::string> known;
    for (const Benchmark* benchmark : benchmarks) benchmark->add_tags_to(known);
    for (const Located& tag : entry_.tags) {
      const std::string name = tag_name(tag.text);
      if (!contains(known, name)) refuse(tag.place, unknown_word("tag", name, known));
    }
  }

  // The benchmark's tagged cases, without the parameters that the entry sets.
  [[nodiscard]] std::vector<TextMap> starting_points(const Benchmark& benchmark) const {
    std::vector<TextMap> starts;
    std::set<TextMap> seen;
    for (const CaseId& id : benchmark.cases) {
      const std::vector<std::string> tags = benchmark.tags_of(id);
      const auto fits = [&](const Located& tag) { return tag_fits(tag.text, tags); };
      TextMap start = id.params;
      for (const Axis& axis : entry_.params) start.erase(axis.name.text);
      if (std::ranges::all_of(entry_.tags, fits) && seen.insert(start).second) starts.push_back(start);
    }
    return starts;
  }

  // The entry's axes, without what the benchmark does not take.
  [[nodiscard]] std::vector<Axis> axes_for(const Benchmark& benchmark) const {
    const std::vector<std::string> parameters = benchmark.parameters();
    std::vector<Axis> axes = entry_.params;
    for (Axis& axis : axes) {
      const std::string& name = axis.name.text;
      if (!contains(parameters, name)) {
        refuse(axis.name.place,
               fmt::format("{}: {}", benchmark.name, unknown_word("parameter", name, parameters)));
        axis.values.clear();
      }
      std::erase_if(axis.values, [&](const Located& value) {
        if (benchmark.accepts(name, value.text)) return false;
        refuse(value.place, fmt::format("{}: {}", benchmark.name,
                                        unknown_word(name, value.text, benchmark.choices.at(name))));
        return true;
      });
    }
    return axes;
  }

  const SuiteEntry& entry_;
  const Catalog& catalog_;
  OnUnknownName unknowns_;
};

}  // namespace

Suite parse_suite(const std::string& text, const std::string& source_name) {
  const YamlValue file = YamlValue::parse(text, source_name);
  file.check_version(kSuiteVersion);
  const CaseSettings settings = CaseSettings::read(file, {"pawl", "description", "benchmarks"});
  Suite suite;
  for (const YamlValue& entry : file.items_at("benchmarks")) suite.push_back(read_entry(entry, settings));
  if (suite.empty()) file.fail("the suite lists nothing; add entries under 'benchmarks:'");
  return suite;
}

void tally_entry(const SuiteEntry& entry, const Catalog& catalog, OnUnknownName on_unknown_name,
                 limits::CaseTally& tally) {
  EntryExpander(entry, catalog, on_unknown_name).count(tally);
}

std::vector<SuiteCase> expand_suite(const Suite& suite, const Catalog& catalog,
                                    OnUnknownName on_unknown_name) {
  limits::CaseTally tally;
  for (const SuiteEntry& entry : suite) tally_entry(entry, catalog, on_unknown_name, tally);
  std::vector<SuiteCase> cases;
  for (const SuiteEntry& entry : suite) {
    for (SuiteCase& found : EntryExpander(entry, catalog, on_unknown_name).cases())
      cases.push_back(std::move(found));
  }
  return cases;
}

}  // namespace pawl::runner
