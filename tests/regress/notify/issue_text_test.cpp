#include "regress/notify/github/issue_text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/text/text.h"
#include "regress/report/prose.h"

namespace pawl::notify {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

Notice notice_of(std::size_t series) {
  Notice notice{.alert = "a-1", .title = "Slower", .lines = {"It moved."}, .series = {{{"case"}}}};
  std::vector<std::string> items;
  for (std::size_t i = 0; i < series; ++i) {
    notice.series.rows.push_back({std::string(300, 'x')});
    items.emplace_back(R"("--> <!-- @all")");
  }
  notice.json = R"({"commits":["c0ffee"],"series":[)" + join(items, ",") + "]}";
  return notice;
}

TEST(IssueText, TheHiddenLineReadsBackWhateverItQuotes) {
  const Notice notice = notice_of(2);
  const std::string body = issue_body(notice);
  AlertIssue issue;
  ASSERT_TRUE(read_hidden_line(join(split(body, '\n'), "\r\n"), issue));
  EXPECT_EQ(alert_of(body), "a-1");
  EXPECT_EQ(issue.json, notice.json);
  EXPECT_TRUE(issue.is_whole);
  EXPECT_EQ(body.find('>') + 1, body.find('\n'));
}

TEST(IssueText, AHugeAlertFitsAndKeepsItsShortLists) {
  const std::string body = issue_body(notice_of(5'000));
  EXPECT_LE(body.size(), 65'000U);
  EXPECT_THAT(body, HasSubstr(" of 5000 series."));
  AlertIssue issue;
  ASSERT_TRUE(read_hidden_line(body, issue));
  EXPECT_FALSE(issue.is_whole);
  EXPECT_THAT(issue.json, HasSubstr(R"({"commits":["c0ffee"],"series":["-->)"));
}

TEST(IssueText, ClosingKeepsWhatPeopleRead) {
  const std::string text = "\n" + std::string(60'000, 'x');
  Notice notice = notice_of(1'000);
  notice.event = NoticeEvent::closed;
  const std::string body = with_hidden_line("<!-- pawl-alert a-1 {} -->" + text, notice);
  EXPECT_LE(body.size(), 65'000U);
  EXPECT_THAT(body, EndsWith(text));
  AlertIssue issue;
  ASSERT_TRUE(read_hidden_line(body, issue));
  EXPECT_EQ(issue.event, NoticeEvent::closed);
}

TEST(IssueText, ASpoiltOrNewerLineStillNamesItsAlert) {
  for (const std::string rest : {"", " {} -->", " {\"pawl\":1 -->", " [] -->",
                                 R"( {"pawl":1,"event":"lost","whole":true,"data":{}} -->)",
                                 R"( {"pawl":2,"event":"opened","whole":true,"data":{}} -->)"}) {
    AlertIssue issue;
    EXPECT_FALSE(read_hidden_line("<!-- pawl-alert a-1" + rest, issue)) << rest;
    EXPECT_EQ(alert_of("<!-- pawl-alert a-1" + rest), "a-1");
  }
  EXPECT_EQ(alert_of("See <!-- pawl-alert a-1 {} -->"), "");
}

TEST(NoticeText, ALinkCannotLeaveItsMarkup) {
  const auto link = [](const std::string& url) {
    return abridged({.url = url}, [](const Notice&) { return true; }).url;
  };
  EXPECT_EQ(link("https://example.org/a)b|c>d e?x=1&y=%20"),
            "https://example.org/a%29b%7Cc%3Ed%20e?x=1&y=%20");
  EXPECT_EQ(link("javascript:alert(1)"), "");
}

TEST(Prose, OnlyWhatCouldBeMarkupIsQuoted) {
  EXPECT_EQ(report::markdown_prose("Since 9f2c456, soft_max[n=1] is +12.5% (was 4.10 ms)."),
            "Since 9f2c456, `soft_max[n=1]` is +12.5% (was 4.10 ms).");
  EXPECT_EQ(report::markdown_prose("1. Fix #12 GH-3 for @all at www.example.org\n:x: - ..."),
            "`1.` Fix `#12 GH-3` for `@all` at `www.example.org :x: - ...`");
}

}  // namespace
}  // namespace pawl::notify
