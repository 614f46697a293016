#include "regress/report/groups.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/judge/causes/cause.h"
#include "regress/report/cell_text.h"
#include "regress/report/explanations.h"

namespace pawl::report {
namespace {

constexpr std::size_t kMostLinesOfCause = 4;
constexpr std::size_t kCalleeBytes = 60;
constexpr std::size_t kMostDetails = 3;

template <typename KeyOf>
Lines split_by(const RowList& rows, KeyOf key_of) {
  std::map<std::vector<std::string>, std::size_t> places;
  Lines lines;
  for (const judge::Row* row : rows) {
    const auto [place, is_new] = places.try_emplace(key_of(*row), lines.size());
    if (is_new) lines.emplace_back();
    lines[place->second].push_back(row);
  }
  return lines;
}

std::vector<std::string> family_key(const judge::Row& row) {
  return {judge::family_of(row.id), row.hardware, row.metric, outcome_text(row), row.blocks ? "blocks" : ""};
}

Lines lines_of_cause(const RowList& rows) {
  Lines lines = split_by(rows, family_key);
  if (rows.size() <= kMostLinesOfCause || lines.size() == 1) lines = line_for_each(rows);
  for (; lines.size() > kMostLinesOfCause; lines.pop_back()) {
    RowList& rest = lines[kMostLinesOfCause - 1];
    rest.insert(rest.end(), lines.back().begin(), lines.back().end());
  }
  return lines;
}

// Whether the text can be no link, mention or markup. A full stop or a hyphen inside a word could make an
// address.
bool is_plain_prose(const std::string& text) {
  const auto is_in_word = [&](std::size_t at) {
    return at < text.size() && std::isalpha(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool joins_words =
        (text[at] == '.' && is_in_word(at + 1)) || (text[at] == '-' && is_in_word(at - 1));
    if (joins_words || (std::isalnum(static_cast<unsigned char>(text[at])) == 0 &&
                        std::string_view(" .,:%+-()").find(text[at]) == npos))
      return false;
  }
  return true;
}

// A verdict file may come from a fork, so only plain words and figures stay outside the quotes. A finding
// ends in at most one name, between backticks.
std::string finding_text(const std::string& finding, const Quote& quote) {
  constexpr std::size_t kFindingBytes = 200;
  const std::vector<std::string> parts = split(finding, '`');
  const bool has_name = parts.size() == 3 && parts[0].ends_with(' ') && parts[2] == ".";
  if ((parts.size() > 1 && !has_name) || parts[0].size() > kFindingBytes || !is_plain_prose(parts[0]))
    return quote(shorten(finding, kFindingBytes));
  return has_name ? parts[0] + quote(brief_name(parts[1], kCalleeBytes)) + "." : parts[0];
}

}  // namespace

std::vector<CauseGroup> take_cause_groups(RowList& rows) {
  const auto has_cause = [](const judge::Row* row) { return row->cause.has_value(); };
  RowList explained;
  std::ranges::copy_if(rows, std::back_inserter(explained), has_cause);
  std::erase_if(rows, has_cause);
  std::vector<CauseGroup> groups;
  for (const RowList& own : split_by(explained, [](const judge::Row& row) {
         return std::vector{row.cause->function, row.cause->file};
       })) {
    const auto details = [](const judge::Row* row) {
      return std::pair(row->cause->findings.size(), !row->cause->flames.empty());
    };
    groups.push_back({&*std::ranges::max(own, {}, details)->cause, own, lines_of_cause(own)});
  }
  return groups;
}

Lines line_for_each(const RowList& rows) {
  Lines lines;
  for (const judge::Row* row : rows) lines.push_back({row});
  return lines;
}

Lines lines_by_family(const RowList& rows) {
  std::map<const judge::Row*, RowList> line_of_first;
  for (RowList& family : split_by(rows, [](const judge::Row& row) {
         std::vector<std::string> key = family_key(row);
         key.push_back(row.note);
         return key;
       })) {
    // A row keeps its line if it has functions, which are shown below it, or no change to sum up.
    const bool is_gathered =
        family.size() > judge::kMostRowsListed && family.front()->functions.empty() && family.front()->change;
    for (RowList& line : is_gathered ? Lines{family} : line_for_each(family))
      line_of_first[line.front()] = line;
  }
  Lines lines;
  for (const judge::Row* row : rows) {
    if (const auto found = line_of_first.find(row); found != line_of_first.end())
      lines.push_back(std::move(found->second));
  }
  return lines;
}

std::string cases_text(const RowList& rows, const Quote& quote) {
  std::set<CaseId> cases;
  std::set<std::string> families;
  for (const judge::Row* row : rows) {
    cases.insert(row->id);
    families.insert(judge::family_of(row->id));
  }
  if (cases.size() == 1) return quote(case_text(*cases.begin()));
  if (families.size() == 1) return fmt::format("{}, {} cases", quote(*families.begin()), cases.size());
  return fmt::format("{} cases{}", cases.size(),
                     families.size() < cases.size() ? fmt::format(" of {} families", families.size()) : "");
}

std::string changes_text(const RowList& rows) {
  if (rows.size() == 1) return change_text(*rows.front());
  std::vector<double> changes;
  for (const judge::Row* row : rows) {
    if (row->change && !is_decibels(row->unit)) changes.push_back(*row->change);
  }
  if (changes.empty()) return {};
  const std::string least = format_change(std::ranges::min(changes));
  const std::string most = format_change(std::ranges::max(changes));
  return least == most ? least : least + " to " + most;
}

std::string metrics_text(const RowList& rows) {
  std::vector<std::string> metrics;
  for (const judge::Row* row : rows) add_once(metrics, row->metric);
  return join(metrics, ", ");
}

std::string group_title(const CauseGroup& group, const std::string& function, const Quote& quote) {
  // The title's changes are of one metric, as those of several would make a range that means nothing.
  RowList rows = group.rows;
  const bool has_time = std::ranges::count(rows, "time", &judge::Row::metric) > 0;
  const std::string metric = has_time ? "time" : rows.front()->metric;
  std::erase_if(rows, [&](const judge::Row* row) { return row->metric != metric; });
  // A change with no ratio holds a unit, which is users' text.
  const judge::Row& first = *rows.front();
  const std::string change = rows.size() > 1                            ? changes_text(rows)
                             : first.change && !is_decibels(first.unit) ? format_change(*first.change)
                                                                        : quote(change_text(first));
  return fmt::format("{}, {}{}, {}in {}", cases_text(group.rows, quote), has_time ? "" : quote(metric) + " ",
                     change, group.cause->is_edited ? "" : "mostly ", function);
}

std::string cause_details(const judge::Cause& cause, const Quote& quote) {
  std::vector<std::string> callees;
  for (const auto& [name, share] :
       std::span(cause.callees).first(std::min(kMostDetails, cause.callees.size())))
    callees.push_back(fmt::format("{} ({:.0f}%)", quote(brief_name(name, kCalleeBytes)), 100 * share));
  std::vector<std::string> sentences;
  if (!cause.is_edited) sentences.emplace_back("No edited function carries the change.");
  if (!callees.empty()) sentences.push_back(fmt::format("Carried by {}.", join(callees, ", ")));
  for (const std::string& finding :
       std::span(cause.findings).first(std::min(kMostDetails, cause.findings.size())))
    sentences.push_back(finding_text(finding, quote));
  return join(sentences, " ");
}

std::string cause_text(const CauseGroup& group) {
  const std::string place = cause_place(*group.cause);
  const std::string function =
      brief_name(group.cause->function, 2 * kCalleeBytes) + (place.empty() ? "" : " at " + place);
  const std::string details = cause_details(*group.cause, inline_text);
  return printable(group_title(group, function, inline_text)) + '\n' +
         (details.empty() ? "" : printable(details) + '\n');
}

std::string cause_place(const judge::Cause& cause) {
  return cause.line > 0 ? fmt::format("{}:{}", cause.file, cause.line) : cause.file;
}

}  // namespace pawl::report
