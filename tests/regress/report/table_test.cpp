#include "regress/report/table.h"

#include <gmock/gmock.h>
#include <cmath>
#include <random>

#include "core/text/json.h"
#include "core/text/text.h"
#include "regress/report/cell_text.h"

namespace pawl::report {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Table name_and_value(std::vector<std::vector<std::string>> rows) {
  return {{{"name"}, numeric_column("value")}, std::move(rows)};
}

std::vector<std::vector<std::string>> awkward_rows() {
  const std::vector<std::string> pieces =
      split("a,1,=,+,-,@, ,\",|,`,\\,\n,\r,\t,\x1b[2J,::,##,[,é,漢,\xff,\xc2\x9b,'", ',');
  std::mt19937 random(1);
  std::vector<std::vector<std::string>> rows(2000, {"", ""});
  for (auto& row : rows) {
    for (std::string& cell : row) {
      for (auto count = random() % 6; count > 0; --count) {
        cell += random() % 10 == 0 ? "," : pieces[random() % pieces.size()];
      }
    }
  }
  return rows;
}

std::vector<std::vector<std::string>> parse_csv(const std::string& text) {
  std::vector<std::vector<std::string>> rows{{""}};
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (quoted && text[i] == '"' && text[i + 1] == '"') {
      rows.back().back() += text[++i];
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && text[i] == ',') {
      rows.back().emplace_back();
    } else if (!quoted && (text[i] == '\n' || text[i] == '\r')) {
      rows.push_back({""});
    } else {
      rows.back().back() += text[i];
    }
  }
  rows.pop_back();
  return rows;
}

TEST(Table, AlignsByDisplayWidth) {
  EXPECT_EQ(render_table(name_and_value({{"漢字漢", "1"}, {"e\u0301", "22.5"}, {"short"}}), Format::table),
            "name    value\n"
            "漢字漢      1\n"
            "e\u0301        22.5\n"
            "short\n");
}

TEST(Table, OneHugeCellDoesNotWidenTheOthers) {
  const std::string huge(500, 'x');
  EXPECT_EQ(render_table(name_and_value({{huge, "1"}, {"b", "2"}}), Format::table),
            "name  value\n" + huge + "      1\nb         2\n");
}

TEST(Table, NoCellSteersATerminalOrTheActionsRunner) {
  const Table table = name_and_value(awkward_rows());
  const std::string text = render_table(table, Format::table);
  EXPECT_EQ(text, valid_utf8(text));
  const std::vector<std::string> lines = split(text, '\n');
  ASSERT_EQ(lines.size(), table.rows.size() + 2);
  for (const std::string& line : lines) {
    EXPECT_EQ(line.find_first_of("\x1b\r\t"), std::string::npos) << line;
    EXPECT_THAT(line, testing::AllOf(Not(HasSubstr("##[")), Not(HasSubstr("\xc2\x9b")), Not(EndsWith(" "))));
    EXPECT_THAT(trim(line), Not(StartsWith("::")));
  }
}

TEST(Table, CsvDefusesFormulasAndLeavesNumbers) {
  const Table table = name_and_value(
      {{"=1+1", "-2.5"}, {"-x", "+12.2%"}, {" @SUM(A1)", "=A1"}, {"a,\"b\"", "1e-07"}, {"\tx", "-1+1"}});
  EXPECT_EQ(render_table(table, Format::csv),
            "name,value\n'=1+1,-2.5\n'-x,+12.2%\n' @SUM(A1),'=A1\n\"a,\"\"b\"\"\",1e-07\n'\tx,'-1+1\n");
  EXPECT_EQ(render_table({{{"name"}}, {{""}}}, Format::csv), "name\n\"\"\n");
}

TEST(Table, CsvReadsBackWithAtMostAnApostropheAdded) {
  const Table table = name_and_value(awkward_rows());
  const auto rows = parse_csv(render_table(table, Format::csv));
  ASSERT_EQ(rows.size(), table.rows.size() + 1);
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    ASSERT_EQ(rows[i + 1].size(), 2U);
    const std::string& cell = rows[i + 1][0];
    const std::string given = valid_utf8(table.rows[i][0]);
    EXPECT_THAT(cell, testing::AnyOf(given, "'" + given));
    EXPECT_NE(trim(cell).find_first_of("=+-@"), 0U) << cell;
  }
}

TEST(Table, JsonHasNumbersNullsAndText) {
  EXPECT_EQ(render_table(name_and_value({{"7", "3086359081"}, {"b", ""}, {"c", "n/a"}}), Format::json),
            "[{\"name\":\"7\",\"value\":3086359081},\n {\"name\":\"b\",\"value\":null},\n"
            " {\"name\":\"c\",\"value\":\"n/a\"}]\n");
  EXPECT_EQ(render_table(name_and_value({}), Format::json), "[]\n");

  const Table table = name_and_value(awkward_rows());
  const std::vector<JsonValue> items = JsonValue::parse(render_table(table, Format::json), "table").items();
  ASSERT_EQ(items.size(), table.rows.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    EXPECT_EQ(items[i].text_at("name"), valid_utf8(table.rows[i][0]));
  }
}

TEST(Table, MarkdownLeavesOnlyFiguresBare) {
  const Table table{{{"name"}, numeric_column("@team")},
                    {{"a|b", "4.10 ms"}, {"`x`", "3 @user"}, {"::f<T>", "1 www.a.org"}, {"", "2 GH-12"}}};
  EXPECT_EQ(render_table(table, Format::markdown),
            "| name | `@team` |\n| --- | --: |\n"
            "| `a\\|b` | 4.10 ms |\n"
            "| `` `x` `` | `3 @user` |\n"
            "| `::f<T>` | `1 www.a.org` |\n"
            "|  | `2 GH-12` |\n");
}

TEST(Table, MarkdownRowsKeepTheirNumberOfCells) {
  for (const std::string& line :
       non_empty_lines(render_table(name_and_value(awkward_rows()), Format::markdown))) {
    int borders = 0;
    for (std::size_t i = 0; i < line.size(); ++i)
      borders += line[i] == '|' && (i == 0 || line[i - 1] != '\\');
    EXPECT_EQ(borders, 3) << line;
  }
}

TEST(CodeSpan, TheFenceStaysShortBesideALongRun) {
  const std::string run(200, '`');
  EXPECT_EQ(code_span("a" + run + "b"), "`a" + run + "b`");
  std::string every_run;
  for (std::size_t length = 1; length <= 80; ++length) every_run += std::string(length, '`') + 'x';
  EXPECT_THAT(code_span(every_run), StartsWith("`'x''x"));
}

TEST(RawNumber, ReadsBackExactly) {
  EXPECT_EQ(raw_number(4.1e6), "4100000");
  EXPECT_EQ(parse_number(raw_number(0.1 + 0.2)), 0.1 + 0.2);
  EXPECT_EQ(raw_number(std::nullopt), "");
  EXPECT_EQ(raw_number(NAN), "");
}

}  // namespace
}  // namespace pawl::report
