#include "regress/report/verdict_file.h"

#include <fmt/core.h>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/in_parallel.h"
#include "core/results/result_file.h"
#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVerdictFileVersion = 1;

Json side_json(const judge::SideName& side) {
  Json object{{"commit", side.commit.empty() ? Json() : Json(side.commit)}};
  if (!side.label.empty()) object["label"] = side.label;
  return object;
}

Json function_json(const judge::FunctionChange& function) {
  return {{"name", function.name},
          {"file", function.file},
          {"line", function.line},
          {"base", json_number(function.base)},
          {"head", json_number(function.head)}};
}

Json cause_json(const judge::Cause& cause) {
  Json object{
      {"function", cause.function}, {"file", cause.file}, {"line", cause.line}, {"edited", cause.is_edited}};
  for (const auto& [name, share] : cause.callees)
    object["callees"].push_back({{"name", name}, {"share", std::round(share * 100) / 100}});
  if (!cause.findings.empty()) object["findings"] = cause.findings;
  for (const judge::Flame& flame : cause.flames)
    object["flames"].push_back(
        {{"name", flame.name}, {"depth", flame.depth}, {"base", flame.base}, {"head", flame.head}});
  return object;
}

Json row_json(const judge::Row& row) {
  Json object = json_object(20);
  write_case_id(row.id, object);
  if (!row.suite.empty()) object["suite"] = row.suite;
  object["hardware"] = row.hardware;
  object["metric"] = row.metric;
  object["unit"] = row.unit;
  object["better"] = kBetterWords.name(row.better);
  object["base"] = json_number(row.base);
  object["head"] = json_number(row.head);
  object["change"] = json_number(row.change);
  object["interval"] =
      row.interval ? Json::array({json_number(row.interval->low), json_number(row.interval->high)}) : Json();
  object["tolerance"] = json_number(row.tolerance);
  if (row.detectable) object["detectable"] = json_number(row.detectable);
  if (row.at_most) object["at_most"] = json_number(row.at_most);
  object["evidence"] = judge::kEvidenceWords.name(row.evidence);
  object["verdict"] = judge::kRowVerdictWords.name(row.verdict);
  object["blocks"] = row.blocks;
  if (row.ignored) object["ignored"] = true;
  if (row.gap != judge::Gap::none) object["gap"] = judge::kGapWords.name(row.gap);
  if (!row.note.empty()) object["note"] = row.note;
  for (const auto& [name, derived_metric] : row.derived) {
    object["beside"][name] = {{"unit", derived_metric.unit},
                              {"base", json_number(derived_metric.base)},
                              {"head", json_number(derived_metric.head)}};
  }
  for (const judge::FunctionChange& function : row.functions)
    object["functions"].push_back(function_json(function));
  if (row.cause) object["cause"] = cause_json(*row.cause);
  if (!row.accept_line.empty()) object["accept_line"] = row.accept_line;
  for (const double value : row.recent) object["recent"].push_back(json_number(value));
  return object;
}

Json summaries_json(const std::vector<judge::SuiteSummary>& summaries) {
  Json list = Json::array();
  for (const judge::SuiteSummary& summary : summaries) {
    list.push_back(Json{{"suite", summary.suite},
                        {"hardware", summary.hardware},
                        {"metric", summary.metric},
                        {"cases", summary.cases},
                        {"change", json_number(summary.change)}});
  }
  return list;
}

Json doubts_json(const std::vector<judge::Doubt>& doubts) {
  Json list = Json::array();
  for (const judge::Doubt& doubt : doubts) {
    Json& object = list.emplace_back(
        Json{{"kind", kDoubtKindWords.name(doubt.kind)}, {"cause", doubt.cause}, {"remedy", doubt.remedy}});
    if (!doubt.accept_line.empty()) object["accept_line"] = doubt.accept_line;
  }
  return list;
}

std::string accepted_doubts_member(const judge::Verdict& verdict) {
  Json object;
  for (const auto& [kind, line] : verdict.accepted_doubts) object[kDoubtKindWords.name(kind)] = line;
  return object.empty() ? "" : fmt::format(" \"accepted_doubts\": {},\n", dump_json(object));
}

judge::Doubt read_doubt(const JsonValue& object) {
  object.check_spelling({"kind", "cause", "remedy", "accept_line"});
  return {object.at("kind").word(kDoubtKindWords), object.at("cause").text(), object.text_at("remedy"),
          object.text_at("accept_line")};
}

judge::FunctionChange read_function(const JsonValue& object) {
  static const std::vector<std::string> keys{"name", "file", "line", "base", "head"};
  object.check_spelling(keys);
  return {object.at("name").text(), object.text_at("file"), read_line_number(object),
          read_cost(object.at("base")), read_cost(object.at("head"))};
}

judge::Cause read_cause(const JsonValue& object) {
  object.check_spelling({"function", "file", "line", "edited", "callees", "findings", "flames"});
  judge::Cause cause{object.at("function").text(), object.text_at("file"), read_line_number(object),
                     object.flag_at("edited")};
  for (const JsonValue& callee : object.items_at("callees"))
    cause.callees.emplace_back(callee.at("name").text(), std::min(1.0, read_cost(callee.at("share"))));
  cause.findings = object.texts_at("findings");
  for (const JsonValue& flame : object.items_at("flames")) {
    const std::int64_t depth = flame.at("depth").integer();
    if (depth < 0 || depth > (cause.flames.empty() ? 0 : cause.flames.back().depth + 1))
      flame.at("depth").fail("expected a whole number from 0 up to one more than the depth before it");
    cause.flames.push_back({flame.at("name").text(), static_cast<int>(depth), read_cost(flame.at("base")),
                            read_cost(flame.at("head"))});
  }
  return cause;
}

judge::SuiteSummary read_summary(const JsonValue& object) {
  object.check_spelling({"suite", "hardware", "metric", "cases", "change"});
  const std::int64_t cases = object.at("cases").integer();
  if (cases < 1) object.at("cases").fail("expected a whole number from 1 up");
  const double change = object.at("change").number();
  if (!std::isfinite(change) || change < -1)
    object.at("change").fail("expected a number from -1 up, such as 0.05");
  return {object.text_at("suite"), object.text_at("hardware"), object.at("metric").text(),
          static_cast<std::size_t>(cases), change};
}

judge::SideName read_side(const JsonValue& document, const std::string& key) {
  const std::optional<JsonValue> side = document.find(key);
  if (!side) return {};
  side->check_spelling({"commit", "label"});
  return {side->text_at("commit"), side->text_at("label")};
}

std::optional<judge::Interval> read_interval(const JsonValue& value) {
  const std::vector<JsonValue> ends = value.items();
  if (ends.size() != 2 || ends[0].number() > ends[1].number()) {
    value.fail("expected [low, high], such as [0.10, 0.14]");
  }
  const judge::Interval interval{ends[0].number(), ends[1].number()};
  if (!std::isfinite(interval.low) || !std::isfinite(interval.high)) return std::nullopt;
  return interval;
}

// Infers the direction of a row that names none, from its verdict or else from its unit.
Better implied_direction(const judge::Row& row) {
  const double rise = row.base && row.head ? *row.head - *row.base : row.change.value_or(0);
  if (rise == 0 ||
      (row.verdict != judge::RowVerdict::regressed && row.verdict != judge::RowVerdict::improved)) {
    return is_rate(row.unit) ? Better::higher : Better::lower;
  }
  return (rise > 0) == (row.verdict == judge::RowVerdict::improved) ? Better::higher : Better::lower;
}

judge::Row read_row(const JsonValue& object) {
  static const std::vector<std::string> keys = split(
      "name params version suite hardware metric unit better base head change interval tolerance "
      "evidence verdict blocks ignored note beside detectable functions accept_line recent at_most gap cause",
      ' ');
  object.check_spelling(keys);
  judge::Row row{.id = read_case_id(object),
                 .suite = object.text_at("suite"),
                 .hardware = object.text_at("hardware"),
                 .metric = object.text_at("metric"),
                 .unit = object.text_at("unit"),
                 .base = object.number_at("base"),
                 .head = object.number_at("head"),
                 .change = object.number_at("change"),
                 .tolerance = object.number_at("tolerance"),
                 .verdict = object.at("verdict").word(judge::kRowVerdictWords),
                 .blocks = object.at("blocks").boolean(),
                 .ignored = object.flag_at("ignored"),
                 .note = object.text_at("note"),
                 .detectable = object.number_at("detectable"),
                 .accept_line = object.text_at("accept_line"),
                 .at_most = object.number_at("at_most")};
  if (const auto cause = object.find("cause")) row.cause = read_cause(*cause);
  if (const auto gap = object.find("gap")) row.gap = gap->word(judge::kGapWords);
  if (row.detectable.value_or(0) < 0)
    object.at("detectable").fail("expected a number from 0 up, such as 0.05");
  if (row.tolerance.value_or(0) < 0) object.at("tolerance").fail("expected a number from 0 up, such as 0.05");
  const std::optional<JsonValue> better = object.find("better");
  row.better = better ? better->word(kBetterWords) : implied_direction(row);
  if (const auto interval = object.find("interval")) row.interval = read_interval(*interval);
  if (const auto evidence = object.find("evidence")) row.evidence = evidence->word(judge::kEvidenceWords);
  if (const auto derived = object.find("beside")) {
    for (const auto& [name, derived_metric] : derived->members()) {
      row.derived[name] = {derived_metric.text_at("unit"), derived_metric.number_at("base"),
                           derived_metric.number_at("head")};
    }
  }
  for (const JsonValue& item : object.items_at("functions")) row.functions.push_back(read_function(item));
  for (const JsonValue& item : object.items_at("recent")) {
    if (const double value = item.number(); std::isfinite(value)) row.recent.push_back(value);
  }
  return row;
}

}  // namespace

// Each row takes one line, as each case does in a result file.
std::string verdict_file_text(const judge::Verdict& verdict, const ExtendRow& extend) {
  std::vector<std::string> rows(verdict.rows.size());
  for_each_in_parallel(rows.size(), [&](std::size_t i) {
    Json object = row_json(verdict.rows[i]);
    if (extend) extend(verdict.rows[i], object);
    rows[i] = "\n  " + dump_json(object);
  });
  return fmt::format(
      "{{\"pawl\": {}, \"outcome\": \"{}\", \"passed\": {}, \"has_baseline\": {},\n \"base\": {},\n "
      "\"head\": {},\n"
      " \"doubts\": {},\n{} \"notes\": {},\n \"summaries\": {},\n \"rows\": [{}\n ]}}\n",
      kVerdictFileVersion, judge::kOutcomeWords.name(verdict.outcome()), verdict.passed(),
      verdict.has_baseline, dump_json(side_json(verdict.base)), dump_json(side_json(verdict.head)),
      dump_json(doubts_json(verdict.doubts)), accepted_doubts_member(verdict), dump_json(verdict.notes),
      dump_json(summaries_json(verdict.summaries)), join(rows, ","));
}

judge::Verdict read_verdict_file(const JsonValue& document) {
  check_format_version(document, "verdict", kVerdictFileVersion);
  if (document.has("results") && !document.has("rows")) {
    document.fail("this is a result file; make a verdict with `pawl compare BASE HEAD --format json`");
  }
  document.check_spelling({"pawl", "outcome", "doubts", "accepted_doubts", "passed", "has_baseline", "base",
                           "head", "notes", "summaries", "rows"});
  judge::Verdict verdict{.base = read_side(document, "base"),
                         .head = read_side(document, "head"),
                         .notes = document.texts_at("notes")};
  if (const auto has_baseline = document.find("has_baseline")) verdict.has_baseline = has_baseline->boolean();
  for (const JsonValue& item : document.at("rows").items()) verdict.rows.push_back(read_row(item));
  for (const JsonValue& item : document.items_at("summaries"))
    verdict.summaries.push_back(read_summary(item));
  for (const JsonValue& item : document.items_at("doubts")) verdict.doubts.push_back(read_doubt(item));
  if (const auto accepted = document.find("accepted_doubts")) {
    for (const auto& member : accepted->members()) {
      const DoubtKind kind = accepted->located([&] { return kDoubtKindWords.parse(member.first); });
      if (can_be_accepted(kind)) verdict.accepted_doubts[kind] = member.second.text();
    }
  }
  const auto refuse = [&](const JsonValue& claim) {
    claim.fail(fmt::format(
        "it is {}, but the rows and doubts make the outcome '{}'; write the verdict again with --format json",
        claim.text(), judge::kOutcomeWords.name(verdict.outcome())));
  };
  if (const auto passed = document.find("passed"); passed && passed->boolean() != verdict.passed())
    refuse(*passed);
  if (const auto outcome = document.find("outcome");
      outcome && outcome->word(judge::kOutcomeWords) != verdict.outcome())
    refuse(*outcome);
  return verdict;
}

}  // namespace pawl::report
