#include "runner/formats/unknown_format.h"

#include <fmt/core.h>
#include <array>

#include "core/results/result_file.h"
#include "core/text/text.h"

namespace pawl::runner {
namespace {

struct UnsupportedReport {
  std::string_view line;  // This glob matches a line of the report.
  std::string_view what;
  std::string_view flag;
};

constexpr std::array kUnsupportedReports{
    UnsupportedReport{"*time: *[* *s * *s * *s]", "Criterion's default text",
                      "cargo bench -- --output-format bencher"},
    UnsupportedReport{"Benchmark * Time * CPU *Iterations*", "Google Benchmark's table",
                      "--benchmark_format=json"},
    UnsupportedReport{"name,iterations,real_time,*", "Google Benchmark's CSV", "--benchmark_format=json"},
    UnsupportedReport{"Time (mean *):*", "hyperfine's text", "--export-json FILE"},
    UnsupportedReport{"command,mean,stddev,*", "hyperfine's CSV", "--export-json FILE"},
    UnsupportedReport{"Name (time in *)*", "pytest-benchmark's table", "--benchmark-json=FILE"},
    UnsupportedReport{"benchmark name * samples * iterations*", "Catch2's console report", "--reporter xml"},
    UnsupportedReport{"Benchmark * Mode * Score *Units", "JMH's table", "-rf json -rff FILE"},
    UnsupportedReport{"\"Benchmark\",\"Mode\",*", "JMH's CSV", "-rf json -rff FILE"},
    UnsupportedReport{"# Benchmark Results", "nvbench's Markdown", "--json FILE"},
    UnsupportedReport{"{\"Time\":*\"Action\":*", "the event stream of go test -json",
                      "go test -bench . (and no -json)"},
};

std::pair<std::size_t, const UnsupportedReport*> find_unsupported_report(const ResultText& source) {
  for (const TextLine& line : source.lines()) {
    for (const UnsupportedReport& report : kUnsupportedReports) {
      if (glob_match(report.line, line.text)) return {line.number, &report};
    }
  }
  return {};
}

constexpr std::string_view kFormatsHint =
    "give a pawl result file, a benchmark tool's JSON, or CSV with the header name,value,unit "
    "(docs/harnesses.md lists the formats)";

[[noreturn]] void refuse_json(const JsonValue& document) {
  if (document.is_array() ? document.items().empty() : document.is_object() && document.members().empty())
    document.fail("it holds no results; check that the benchmarks ran");
  if (has_row_with(document, "results", {"name"}))
    check_format_version(document, "result file", kResultFileVersion);
  document.fail(fmt::format("this JSON is of no known format; {}", kFormatsHint));
}

}  // namespace

bool is_unsupported_report(const ResultText& source) {
  return find_unsupported_report(source).second != nullptr;
}

void refuse(const ResultText& source) {
  if (const auto [line, report] = find_unsupported_report(source); report != nullptr) {
    source.fail(line, fmt::format("this is {}, which pawl does not read; run the benchmarks with: {}",
                                  report->what, report->flag));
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
