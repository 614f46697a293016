// CSV with a header that has `name` and `value`, which is also what `pawl export --format csv` writes.
#include <fmt/core.h>
#include <map>
#include <tuple>

#include "core/results/units.h"
#include "core/text/text.h"
#include "runner/formats/case_list.h"
#include "runner/formats/readers/readers.h"
#include "runner/formats/table.h"

namespace pawl::runner {
namespace {

using Column = std::optional<std::size_t>;

// An apostrophe keeps a spreadsheet from taking text for a formula.
std::string text_at(const CsvRow& row, Column column) {
  std::string text = field_at(row, column);
  const bool is_guarded =
      text.size() > 1 && text[0] == '\'' && std::string_view("=+-@").find(text[1]) != npos;
  return is_guarded ? text.substr(1) : text;
}

class PlainReader {
 public:
  PlainReader(const ResultTable& table, ResultText& source)
      : source_(source), csv_(*table.csv), name_(table.columns[0]), value_(table.columns[1]) {}

  void read(const CsvRow& row) {
    Group& group = group_of(row);
    const CaseId id = id_of(row);
    CaseResult*& result = group.results[id];
    if (result == nullptr) result = &group.cases.add(id, {}, row.line);
    if (const Status status = status_of(row); status != Status::ok)
      mark(*result, status, text_at(row, reason_));
    // With a status, a row need have no value.
    const bool has_value = !row[value_].empty() || field_at(row, status_).empty();
    if (!has_value && (result->status != Status::ok || field_at(row, metric_).empty())) return;

    const std::string unit = text_at(row, unit_);
    if (unit != "1" && is_digits(unit)) {
      csv_.fail(row,
                fmt::format("the unit '{}' is a number; put quotes around a value that holds a comma", unit));
    }
    std::string name = text_at(row, metric_);
    if (name.empty() || lower(name) == "time") name = is_duration(unit) || !name.empty() ? "time" : "value";
    Metric metric = is_count(unit) ? bare_metric(name, 0) : Metric{};
    metric.value = has_value ? number_or_nan(csv_, row, value_, "value") : kNoNumber;
    if (!unit.empty()) metric.unit = unit;
    if (!field_at(row, better_).empty()) metric.better = direction_of(row);

    const auto [first, is_new] = group.lines.try_emplace({result, name, field_at(row, sample_)}, row.line);
    if (!is_new) {
      csv_.fail(row,
                fmt::format("a duplicate: '{}' of '{}' is on line {} too; keep one, rename one, or number "
                            "repetitions in a column named 'sample'",
                            name, id.label(), first->second));
    }
    if (!sample_) {
      result->metrics[name] = std::move(metric);
    } else if (!add_sample(*result, name, metric)) {
      csv_.fail(row, fmt::format("this sample is in '{}', and an earlier one in '{}'; name its metric", unit,
                                 result->metrics[name].unit));
    }
  }

  std::vector<Run> finish() {
    std::vector<Run> runs;
    runs.reserve(groups_.size());
    groups_by_key_.clear();
    for (; !groups_.empty(); groups_.pop_front()) {
      Group& group = groups_.front();
      for (const auto& entry : group.results) take_medians(*entry.second);
      runs.push_back(group.cases.finish(std::move(group.run)));
    }
    if (runs.empty()) runs.emplace_back();
    return runs;
  }

 private:
  struct Group {
    Run run;
    CaseList cases;
    std::map<CaseId, CaseResult*> results;
    std::map<std::tuple<const CaseResult*, std::string, std::string>, int>
        lines;  // The first line of each sample.
  };

  Group& group_of(const CsvRow& row) {
    Run run{.commit = text_at(row, commit_),
            .branch = text_at(row, branch_),
            .time = commit_ ? parse_timestamp(field_at(row, time_)) : std::nullopt,
            .hardware = {text_at(row, hardware_)}};
    Group*& group = groups_by_key_[{run.commit, run.branch, run.hardware.name, run.time}];
    if (group == nullptr) group = &groups_.emplace_back(Group{std::move(run), CaseList(source_)});
    return *group;
  }

  [[nodiscard]] CaseId id_of(const CsvRow& row) const {
    CaseId id{text_at(row, name_)};
    const std::string params = field_at(row, params_);
    if (params.starts_with('{')) {
      try {
        id.params = JsonValue::parse("{\"params\": " + params + "}", "").text_map_at("params");
      } catch (const InputError&) {
        csv_.fail(row, R"(the params are not valid JSON; write them as {"n": 8})");
      }
    } else if (!params.empty()) {
      id.params["params"] = params;
    }
    // Only pawl's own export, which has params, means the case's version. In other files, `version` is that
    // of the measured software.
    if (params_) id.version = std::max(1, parse_integer(field_at(row, version_)).value_or(1));
    return id;
  }

  [[nodiscard]] Status status_of(const CsvRow& row) const {
    const std::string word = lower(field_at(row, status_));
    if (contains({"", "pass", "passed", "success"}, word)) return Status::ok;
    if (word == "fail" || word == "error") return Status::failed;
    return word == "skip" ? Status::skipped : kStatusWords.parse(word, csv_.place(row));
  }

  [[nodiscard]] Better direction_of(const CsvRow& row) const {
    const std::string word = lower(field_at(row, better_));
    if (word == "smaller" || word == "less") return Better::lower;
    return contains({"bigger", "larger", "more"}, word) ? Better::higher
                                                        : kBetterWords.parse(word, csv_.place(row));
  }

  ResultText& source_;
  const Csv& csv_;
  std::size_t name_;
  std::size_t value_;
  Column metric_ = csv_.column({"metric", "metrics", "metric_name"});
  Column unit_ = csv_.column({"unit", "units"});
  Column better_ = csv_.column({"better", "direction"});
  Column sample_ = csv_.column({"sample", "repetition"});
  Column params_ = csv_.column({"params"});
  Column version_ = csv_.column({"version"});
  Column status_ = csv_.column({"status"});
  Column reason_ = csv_.column({"reason"});
  Column commit_ = csv_.column({"commit"});
  Column branch_ = csv_.column({"branch"});
  Column time_ = csv_.column({"time"});
  Column hardware_ = csv_.column({"hardware"});
  std::deque<Group> groups_;
  std::map<std::tuple<std::string, std::string, std::string, std::optional<Timestamp>>, Group*>
      groups_by_key_;
};

// Dropping a misspelt `unit` would change what every value means.
void check_spelling(const Csv& csv) {
  for (const std::string known : {"metric", "unit", "better"}) {
    if (csv.column({known, known + "s", known + "_name"})) continue;
    for (const std::string_view written : csv.header().fields) {
      if (is_near_miss(lower(written), known))
        csv.fail(csv.header(), unknown_word("column", written, {known}));
    }
  }
}

// A benchmark that is really named "total" would have a unit or a metric, as the row above it does.
bool ends_with_total(const ResultTable& table, const std::vector<CsvRow>& rows) {
  if (rows.size() < 2 || !is_total(rows.back()[table.columns[0]])) return false;
  const Column kind = table.csv->column({"unit", "units", "metric"});
  return field_at(rows.back(), kind).empty() && !field_at(rows[rows.size() - 2], kind).empty();
}

// Refuses a file that is cut short in its last unit, such as "m" with no line break after a row in "ms".
void check_last_unit(const ResultTable& table, const std::vector<CsvRow>& rows, const ResultText& source) {
  const Column column = table.csv->column({"unit", "units"});
  if (rows.size() < 2 || !column) return;
  const std::string_view last = rows.back()[*column];
  const std::string_view above = rows[rows.size() - 2][*column];
  const bool is_known = is_duration(last) || is_size(last) || is_rate(last) || is_count(last);
  if (!is_known && last != above && above.starts_with(last) && source.text().ends_with(last))
    source.fail_as_cut(rows.back().line, "this row does");
}

}  // namespace

std::vector<Run> read_plain_csv(ResultText& source) {
  const std::optional<ResultTable> table = ResultTable::find(
      source, {{"name", "benchmark", "benchmark_name", "case"}, {"value", "result", "actual"}});
  if (!table) {
    if (const auto nameless = ResultTable::find(source, {{"value"}, {"metric", "unit"}}))
      nameless->csv->fail(nameless->csv->header(),
                          "no column is headed 'name'; add one that names each case");
    return {};
  }
  const Csv& csv = *table->csv;
  const bool is_expected = csv.column({"metric", "metric_name"}) && !csv.column({"unit"}) &&
                           csv.column({"margin", "noise_margin", "tolerance"});
  if (is_expected) return {};
  check_spelling(csv);
  PlainReader reader(*table, source);
  std::vector<CsvRow> rows = table->rows(source);
  if (ends_with_total(*table, rows)) {
    source.warn(rows.back().line, "this row looks like a spreadsheet's total, and is passed over");
    rows.pop_back();
  }
  check_last_unit(*table, rows, source);
  for (const CsvRow& row : rows) reader.read(row);
  return reader.finish();
}

}  // namespace pawl::runner
