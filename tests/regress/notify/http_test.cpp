// What needs no server. tests/e2e/github/test_comment.py drives the rest against a stand-in.
#include "regress/notify/http.h"

#include <gmock/gmock.h>

#include "core/error.h"
#include "regress/notify/retry.h"

namespace pawl::notify {
namespace {

const Timestamp kTime{std::chrono::seconds(1'000)};

double delay(const HttpReply& reply, int earlier = 0) {
  return retry_delay(reply, earlier, kTime).value_or(Seconds(-1)).count();
}

TEST(Origin, IsSchemeHostAndPort) {
  const std::optional<Origin> origin = Origin::of("https://user:secret@Git.Example/api/v3?key=secret");
  ASSERT_TRUE(origin);
  EXPECT_EQ(origin->text(), "https://git.example");
  EXPECT_EQ(origin, Origin::of("HTTPS://git.example:443/other"));
  for (const char* other :
       {"http://git.example", "https://git.example:444", "https://git.example@b.example"}) {
    EXPECT_NE(origin, Origin::of(other)) << other;
  }
  for (const char* bad : {"", "git.example/api", "file:///tmp/x", "ftp://git.example", "https://a b"}) {
    EXPECT_FALSE(Origin::of(bad)) << bad;
  }
}

TEST(Origin, KnowsLoopback) {
  for (const char* host : {"127.0.0.1", "127.9.9.9", "localhost", "[::1]"}) {
    EXPECT_TRUE((Origin{"http", host}.is_loopback())) << host;
  }
  for (const char* host : {"127.0.0.1.example", "localhost.example", "192.0.2.127"}) {
    EXPECT_FALSE((Origin{"http", host}.is_loopback())) << host;
  }
}

TEST(Link, FindsNextInAnyPosition) {
  EXPECT_EQ(next_page_url(R"(<a>; rel="prev", <b?x=1,2;rel=last>; rel="next", <c>; rel="last")"),
            "b?x=1,2;rel=last");
  EXPECT_EQ(next_page_url("<a>;REL=next"), "a");
  EXPECT_EQ(next_page_url(R"(<a>; title="x"; rel="last next")"), "a");
  EXPECT_FALSE(next_page_url(R"(<a?rel=next>; rel="prev"; title="next")"));
  EXPECT_FALSE(next_page_url(""));
}

TEST(Token, CannotAddAHeaderOrReachAMessage) {
  EXPECT_EQ(checked_token(" abc\n", "T"), "abc");
  EXPECT_THROW((void)checked_token("abc\r\nX-Other: 1", "T"), InputError);
  EXPECT_EQ(quotable("bad s3cret,\ns3cret", "s3cret"), "bad ***, ***");
  EXPECT_THAT(quotable(std::string(294, 'x') + "s3cret" + std::string(50, 'x'), "s3cret"),
              testing::Not(testing::HasSubstr("s3")));
}

TEST(RetryDelay, GrowsForFailuresThatMayPass) {
  EXPECT_EQ(delay({.status = 502}), 0.5);
  EXPECT_EQ(delay({.status = 0}, 3), 4);
  EXPECT_EQ(delay({.status = 503, .headers = {{"retry-after", "7"}}}), 7);
}

TEST(RetryDelay, FollowsGitHubsRulesForRateLimits) {
  for (const long status : {403, 429}) {
    HttpReply reply{.status = status, .body = "You have exceeded a secondary rate limit"};
    reply.headers = {{"x-ratelimit-remaining", "12"}, {"x-ratelimit-reset", "1030"}};
    EXPECT_EQ(delay(reply), 60);
    EXPECT_EQ(delay(reply, 1), 120);
    reply.headers["x-ratelimit-remaining"] = "0";
    EXPECT_EQ(delay(reply), 31);
    reply.headers["retry-after"] = "5";
    EXPECT_EQ(delay(reply), 5);
  }
}

TEST(RetryDelay, OtherRepliesAreFinal) {
  for (const long status : {200, 201, 400, 401, 403, 404, 422}) {
    EXPECT_FALSE(retry_delay({.status = status, .headers = {{"x-ratelimit-remaining", "9"}}}, 0, kTime));
  }
  EXPECT_FALSE(retry_delay({.status = 201, .headers = {{"x-ratelimit-remaining", "0"}}}, 0, kTime));
}

}  // namespace
}  // namespace pawl::notify
