#include "regress/report/junit.h"

#include <fmt/core.h>

#include "core/text/svg.h"
#include "core/text/text.h"
#include "regress/report/wording.h"

namespace pawl::report {
namespace {

std::string xml_attribute(std::string_view text) { return replaced(svg::xml_text(text), "\"", "&quot;"); }

// `element` is system-out, failure or error.
std::string test_case(const std::string& group, const std::string& name, std::string_view element,
                      const std::string& message) {
  const std::string attribute = element == "system-out" ? "" : " message=\"" + xml_attribute(message) + '"';
  return fmt::format("    <testcase classname=\"{0}\" name=\"{1}\"><{2}{3}>{4}</{2}></testcase>\n",
                     xml_attribute(group), xml_attribute(name), element, attribute, svg::xml_text(message));
}

std::string row_message(const judge::Row& row) {
  std::vector<std::string> parts{trim(outcome_text(row) + " " + change_text(row))};
  if (row.base && row.head) {
    parts.push_back(value_text(row.metric, row.base, row.unit) + " → " +
                    value_text(row.metric, row.head, row.unit));
  }
  if (!row.note.empty()) parts.push_back(row.note);
  return join(parts, "; ");
}

}  // namespace

std::string junit_text(const judge::Verdict& verdict) {
  const std::vector<std::string> doubts = doubt_lines(verdict);
  const bool has_one_hardware = sole_hardware(verdict).has_value();
  std::string tests;
  std::size_t failures = 0;
  for (std::size_t i = 0; i < doubts.size(); ++i)
    tests += test_case("pawl", fmt::format("doubt {}", i + 1), "error", doubts[i]);
  const RowList rows = worst_first(verdict);
  for (const judge::Row* row : rows) {
    failures += row->blocks ? 1 : 0;
    // A CI system follows a test by its name, and a hosted runner's hardware varies from run to run.
    const std::string place = has_one_hardware || row->hardware.empty() ? "" : " on " + row->hardware;
    tests +=
        test_case(row->suite.empty() ? "pawl" : row->suite, case_text(row->id) + " " + row->metric + place,
                  row->blocks ? "failure" : "system-out", row_message(*row));
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  {} tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
      kJUnitMarker, doubts.size() + rows.size(), failures, doubts.size(), tests);
}

}  // namespace pawl::report
