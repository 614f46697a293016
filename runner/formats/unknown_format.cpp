#include "runner/formats/unknown_format.h"

#include <fmt/core.h>
#include <array>

#include "core/results/result_file.h"
#include "core/text/text.h"

namespace pawl::runner {
namespace {

struct NearMiss {
  std::string_view line;  // A glob.
  std::string_view what;
  std::string_view flag;
};

constexpr std::array kNearMisses{
    NearMiss{"*time: *[* *s * *s * *s]", "Criterion's default text",
             "cargo bench -- --output-format bencher"},
    NearMiss{"Benchmark * Time * CPU *Iterations*", "Google Benchmark's table", "--benchmark_format=json"},
    NearMiss{"name,iterations,real_time,*", "Google Benchmark's CSV", "--benchmark_format=json"},
    NearMiss{"Time (mean *):*", "hyperfine's text", "--export-json FILE"},
    NearMiss{"command,mean,stddev,*", "hyperfine's CSV", "--export-json FILE"},
    NearMiss{"Name (time in *)*", "pytest-benchmark's table", "--benchmark-json=FILE"},
    NearMiss{"benchmark name * samples * iterations*", "Catch2's console report", "--reporter xml"},
    NearMiss{"Benchmark * Mode * Score *Units", "JMH's table", "-rf json -rff FILE"},
    NearMiss{"\"Benchmark\",\"Mode\",*", "JMH's CSV", "-rf json -rff FILE"},
    NearMiss{"# Benchmark Results", "nvbench's Markdown", "--json FILE"},
    NearMiss{"{\"Time\":*\"Action\":*", "the event stream of go test -json",
             "go test -bench . (and no -json)"},
};

std::pair<std::size_t, const NearMiss*> find_near_miss(const ResultText& source) {
  for (const TextLine& line : source.lines()) {
    for (const NearMiss& near_miss : kNearMisses) {
      if (glob_match(near_miss.line, line.text)) return {line.number, &near_miss};
    }
  }
  return {};
}

constexpr std::string_view kFormatsHint =
    "give a pawl result file, a benchmark tool's JSON, or CSV with the header name,value,unit "
    "(docs/importing.md lists the formats)";

[[noreturn]] void refuse_json(const JsonValue& document) {
  if (document.is_array() ? document.items().empty() : document.is_object() && document.members().empty())
    document.fail("it holds no results; check that the benchmarks ran");
  if (has_row_with(document, "results", {"name"}))
    check_format_version(document, "result file", kResultFileVersion);
  document.fail(fmt::format("this JSON is of no known format; {}", kFormatsHint));
}

}  // namespace

bool is_unsupported_report(const ResultText& source) { return find_near_miss(source).second != nullptr; }

void refuse(const ResultText& source) {
  if (const auto [line, near_miss] = find_near_miss(source); near_miss != nullptr) {
    source.fail(line, fmt::format("this is {}, which pawl does not read; run the benchmarks with: {}",
                                  near_miss->what, near_miss->flag));
  }
  if (!source.documents().empty()) refuse_json(source.documents().front());
  const std::vector<TextLine> lines = source.lines();
  if (lines.empty()) source.fail(0, "it is empty; check that the benchmarks ran, and that a filter left any");
  const std::string_view first = lines.front().text;
  if (first.starts_with('{') || first == "[" || first.starts_with("[{") || first.starts_with("[[") ||
      first.starts_with("[]"))
    refuse_json(JsonValue::parse(source.text(), source.name()));
  if (lower(source.name()).ends_with(".csv")) {
    source.fail(0,
                "it has no rows that pawl knows; start it with the header name,value,unit, or write results "
                "as name,metric,value, and expected results as name,metric,expected,margin");
  }
  source.fail(lines.front().number, fmt::format("it starts '{}', and holds no results of a known format; {}",
                                                shorten(first, 40), kFormatsHint));
}

}  // namespace pawl::runner
