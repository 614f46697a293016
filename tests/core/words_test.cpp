// Text, spelling, units and time.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/clock.h"
#include "core/text/did_you_mean.h"
#include "core/text/encoding.h"
#include "core/text/text.h"
#include "tests/input_errors.h"

namespace pawl {
namespace {

using namespace std::string_literals;

TEST(Text, OnlyWholePercentCodesAreDecoded) {
  EXPECT_EQ(percent_decoded("caf%C3%a9+c%2B%2B"), "café+c++");
  EXPECT_EQ(percent_decoded("%2541"), "%41");
  EXPECT_EQ(percent_decoded("a%00b"), std::string("a\0b", 3));
  for (const char* text : {"", "100%", "%4", "%4g", "%-1", "%+1", "% 1"})
    EXPECT_EQ(percent_decoded(text), text);
}

TEST(Text, OnlyUnreservedCharactersEscapePercentEncoding) {
  EXPECT_EQ(percent_encoded("a-._~/é \0"s), "a-._~%2F%C3%A9%20%00");
  EXPECT_EQ(percent_encoded(""), "");
}

TEST(Text, WordsAreSplitAtAnyRunOfWhitespace) {
  EXPECT_THAT(split_words(" a\t\tb,c\nd "), testing::ElementsAre("a", "b,c", "d"));
  EXPECT_THAT(split_words(" \n"), testing::IsEmpty());
}

TEST(Glob, StarsMatchAnyTextAndBracketsAreLiteral) {
  EXPECT_TRUE(glob_match("softmax_*", "softmax_forward"));
  EXPECT_TRUE(glob_match("*[*dtype=bf16*]", "mm[device=cpu,dtype=bf16,shape=1x1]"));
  EXPECT_TRUE(glob_match("a*b*c", "aXbXbXc"));
  EXPECT_FALSE(glob_match("mm", "bmm"));
  EXPECT_FALSE(glob_match("m[mn]", "mm"));
  EXPECT_FALSE(glob_match("*a*a*a*a*a*a*a*a*b", std::string(5000, 'a')));
}

TEST(Printable, DisarmsTerminalCodesAndWorkflowCommands) {
  EXPECT_EQ(printable("a\x1B[2Jb\nc\u009Bd"), "a [2Jb c d");
  EXPECT_EQ(printable(std::string("a\xE2\x80") + "\xAEz"), "a z");
  EXPECT_EQ(printable(" ::add-mask::x"), " \\::add-mask::x");
  EXPECT_EQ(printable("a ##[error]b"), "a ## [error]b");
  EXPECT_EQ(printable("std::sort µs"), "std::sort µs");
}

RC_GTEST_PROP(Shorten, KeepsWholeCharactersWithinTheLimit, (const std::string& bytes, std::uint8_t limit)) {
  const std::string cut = shorten(valid_utf8(bytes + "é漢😀"), limit);
  RC_ASSERT(cut.size() <= limit);
  RC_ASSERT(valid_utf8(cut) == cut);
}

TEST(DecodeText, ReadsWhatEditorsAndShellsSave) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFµ\r\nb\rc"), "µ\nb\nc");
  EXPECT_EQ(decode_text("\xFF\xFE\xB5\0\r\0\n\0"s), "µ\n");
  EXPECT_EQ(decode_text("\xFE\xFF\0\xB5"s), "µ");
  EXPECT_EQ(decode_text("\xFF\xFE\0\0\xB5\0\0\0"s), "µ");
  EXPECT_EQ(decode_text("\xFF\xFE\x22\x6F\x22\x6F\x22\x6F"s), "漢漢漢");
}

TEST(DecodeText, ReplacesBadBytesAndGuessesNothing) {
  EXPECT_EQ(decode_text("{\0}\0"s), "{\0}\0"s);
  EXPECT_EQ(decode_text("+/v8\r\n"), "+/v8\n");
  EXPECT_EQ(decode_text("\xB5s µs \x80"), "\uFFFDs µs \uFFFD");
  EXPECT_EQ(decode_text("\xFF\xFE\0\xDCx\0"s), "\uFFFDx");
}

TEST(ValidUtf8, ReplacesEachBadByte) {
  EXPECT_EQ(valid_utf8("\xE2\x80x\xED\xA0\x80µ\xC3"), "\uFFFD\uFFFDx\uFFFD\uFFFD\uFFFDµ\uFFFD");
}

TEST(Spelling, SuggestsTheNearestWord) {
  const std::vector<std::string> words{"tolerance", "paired_tolerance", "match", "metric"};
  EXPECT_EQ(nearest_spelling("tolerence", words), "tolerance");
  EXPECT_EQ(nearest_spelling("MTACH", words), "match");
  EXPECT_EQ(nearest_spelling("paired", words), "paired_tolerance");
  EXPECT_EQ(nearest_spelling("x", {}), std::nullopt);
}

TEST(Units, ConvertWithinADimensionOnly) {
  EXPECT_EQ(conversion_factor("us", "ns"), 1e3);
  EXPECT_EQ(conversion_factor("µs", "us"), 1);
  EXPECT_EQ(conversion_factor("ns/op", "ns"), 1);
  EXPECT_EQ(conversion_factor("MiB", "bytes"), 1 << 20);
  EXPECT_EQ(conversion_factor("GB/s", "MB/s"), 1e3);
  EXPECT_EQ(conversion_factor("ops/ms", "ops/s"), 1e3);
  EXPECT_EQ(conversion_factor("TFLOPS", "GFLOP/s"), 1e3);
  EXPECT_EQ(conversion_factor("GB/s", "Gb/s"), 8);
  EXPECT_EQ(conversion_factor("widgets", "widgets"), 1);
  EXPECT_EQ(conversion_factor("ms", "bytes"), std::nullopt);
  EXPECT_EQ(conversion_factor("widgets", "gadgets"), std::nullopt);
  EXPECT_TRUE(is_rate("tokens/s"));
}

TEST(Units, PrintForPeople) {
  EXPECT_EQ(format_value(4.1e6, "ns"), "4.10 ms");
  EXPECT_EQ(format_value(999.7, "us"), "1.00 ms");
  EXPECT_EQ(format_value(64 << 20, "bytes"), "64.0 MiB");
  EXPECT_EQ(format_value(3086359081, "count"), "3,086,359,081");
  EXPECT_EQ(format_change(0.122), "+12.2%");
  EXPECT_EQ(format_change(-0.0012), "-0.12%");
}

TEST(Timestamps, ReadZonesAndFractions) {
  const auto normal = [](const char* text) { return format_timestamp(parse_timestamp(text).value()); };
  EXPECT_EQ(normal("2026-12-25T03:00:00Z"), "2026-12-25T03:00:00Z");
  EXPECT_EQ(normal("2026-12-25 00:30:00.25-02:30"), "2026-12-25T03:00:00.250000Z");
  EXPECT_EQ(normal("2026-12-25"), "2026-12-25T00:00:00Z");
  for (const char* text :
       {"2026-12-25T03:00Z", "2026-12-25 03:00", "2026-12-25T04:00+01", "2026-12-25T08:30:00+0530",
        " 2026-12-25 03:00:00 UTC ", "2026-12-25T02:59:59.999999999Z", "2026-12-24T22:00:00 -05:00"})
    EXPECT_EQ(normal(text), "2026-12-25T03:00:00Z") << text;
}

TEST(Timestamps, RefuseWhatNoClockShows) {
  for (const char* text : {"", "2026-02-30", "12/25/2026", "2026-12-25T", "2026-12-25T24:00Z",
                           "2026-12-25T03:00:99Z", "2026-12-25T03:00:00+99:99", "2026-12-25T03:00:00+01:99",
                           "2026-12-25T03:00:00 01:00", "2026-12-25T03:00:00Z tomorrow"})
    EXPECT_EQ(parse_timestamp(text), std::nullopt) << text;
}

TEST(Durations, ReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_duration("10m", ""), Seconds(600));
  EXPECT_EQ(parse_duration("1h 30 min", ""), Seconds(5400));
  EXPECT_EQ(parse_duration("250 MS", ""), Seconds(0.25));
  EXPECT_EQ(parse_duration("90", ""), Seconds(90));
  for (const char* bad : {"soon", "-1", "0", "5 MB", ""}) {
    EXPECT_THAT(refusal_of([&] { return parse_duration(bad, "f:3"); }), Mentions("f:3", "10m"));
  }
}

TEST(Statistics, MedianIsTheSameAtAnySampleCount) {
  EXPECT_EQ(median({10, 20}), 15);
  EXPECT_EQ(median({20, 10, 20, 10}), 15);
  EXPECT_EQ(median({3, 1, 1e9}), 3);
  EXPECT_NEAR(robust_deviation({1, 2, 3, 4, 1e9}), 1.4826, 1e-4);
}

}  // namespace
}  // namespace pawl
