// pawl's reading of JSON, against nlohmann/json's.
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <random>

#include "core/text/json.h"
#include "tests/input_errors.h"

namespace pawl {
namespace {

std::string json_error(const std::string& text) {
  return refusal_of([&] { return JsonValue::parse(text, "j"); });
}

bool reads_alike(const JsonValue& own, const nlohmann::json& peer) {
  if (peer.is_null()) return own.is_null();
  if (peer.is_boolean()) return own.boolean() == peer.get<bool>();
  if (peer.is_string()) return own.is_text() && own.text() == peer.get<std::string>();
  if (peer.is_number()) {
    const std::string text =
        peer.is_number_float() ? dump_json(json_number(peer.get<double>())) : peer.dump();
    return own.is_number() && own.number() == peer.get<double>() && own.text() == text;
  }
  if (peer.is_array()) {
    const std::vector<JsonValue> items = own.items();
    return std::equal(items.begin(), items.end(), peer.begin(), peer.end(), reads_alike);
  }
  const auto members = own.members();
  if (members.size() != peer.size()) return false;
  auto wanted = peer.begin();
  for (const auto& [key, value] : members) {
    if (key != wanted.key() || !reads_alike(value, *wanted)) return false;
    if (!own.has(key) || !reads_alike(own.find(key).value_or(value), *wanted++)) return false;
  }
  return true;
}

TEST(Json, AcceptsAndReadsWhatTheLibraryDoes) {
  const std::string sample = R"({"z": [0, -0, 12, -1.5e-3, 2E+2, 1e-400, 17e307, 18446744073709551615,
    -9223372036854775809, 0.1], "\u0061b": {"é\n": "\"\\\/\ud83d\ude00 µs", "": [[], {}]}, "t": true,
    "f": false, "n": null})";
  const std::string letters = "\"\\{}[]:, \n\t01259.-+eEutbd\x01\x80\xC3\xFF";
  std::mt19937 random(1);
  int accepted = 0;
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = sample;
    for (int edits = trial % 3; edits > 0; --edits) {
      const std::size_t at = random() % text.size();
      const std::size_t removed = random() % 3;
      const std::size_t added = random() % 2;
      text.replace(at, removed, added, letters[random() % letters.size()]);
    }
    const std::string error = json_error(text);
    std::string tight = text;
    std::erase_if(tight, [](char letter) { return letter == ' ' || letter == '\n' || letter == '\t'; });
    // pawl and the library differ on purpose about trailing commas and repeated keys.
    if (tight.find(",]") != std::string::npos || tight.find(",}") != std::string::npos ||
        error.find("twice") != std::string::npos)
      continue;
    if (nlohmann::json::accept(text)) {
      ++accepted;
      ASSERT_TRUE(reads_alike(JsonValue::parse(text, "j"), nlohmann::json::parse(text))) << text;
    } else {
      ++refused;
      ASSERT_THAT(error, testing::StartsWith("j:")) << text;
    }
  }
  EXPECT_GT(accepted, 2000);
  EXPECT_GT(refused, 1000);
}

TEST(Json, IsCutShortWhereverItEnds) {
  const std::string text = R"({"a": [1.5e3, "b\"\u00e9", true, NaN], "c": {"d": -1}})";
  for (std::size_t size = 1; size < text.size(); ++size)
    EXPECT_THAT(json_error(text.substr(0, size)), Mentions("j:1", "cut short")) << size;
}

TEST(Json, ErrorsNameTheLineAndWhatWasExpected) {
  EXPECT_THAT(json_error("{\n\"a\": hello}"), Mentions("j:2", "invalid literal 'hello'"));
  EXPECT_THAT(json_error("[1\n\n2]"), Mentions("j:3", "',' or ']'"));
  EXPECT_THAT(json_error("{'a': 1}"), Mentions("j:1", "double quotes"));
  EXPECT_THAT(json_error("[\"C:\\work\"]"), Mentions("j:1", "backslash"));
  EXPECT_THAT(json_error("[\"a\nb\"]"), Mentions("j:1", "line break"));
  EXPECT_THAT(json_error("[\n1e999]"), Mentions("j:2", "too large"));
  EXPECT_EQ(JsonValue::parse("0e999", "j").number(), 0);
  EXPECT_THAT(json_error(std::string("[1]\0[2]", 7)), Mentions("j:1", "not valid"));
}

TEST(Json, NonFiniteNumbersReadAsNullAndStringsKeepThem) {
  for (const std::string word : {"NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "+inf", "INFINITY"}) {
    const JsonValue root = JsonValue::parse(R"({"nan": " inf \nan", "a": )" + word + R"(, "b": 111})", "j");
    EXPECT_EQ(root.at("nan").text(), " inf \nan") << word;
    EXPECT_TRUE(root.has("a") && !root.find("a")) << word;
    EXPECT_EQ(root.at("b").integer(), 111) << word;
  }
  EXPECT_THAT(json_error("[nan,\nnano]"), Mentions("j:2", "invalid literal 'nano'"));
  EXPECT_THAT(json_error("[NaN.5]"), Mentions("j:1", "invalid literal 'NaN.5'"));
}

TEST(Json, RefusesWhatCouldNotBeReadLater) {
  EXPECT_THAT(json_error("[18e307]"), Mentions("j:1", "too large"));
  EXPECT_THAT(json_error(R"(["\udc00"])"), Mentions("j:1", "bad escape"));
  EXPECT_THAT(json_error("[\n\"\xC3\"]"), Mentions("j:2", "not UTF-8"));
}

TEST(Json, RefusesARepeatedKeyHoweverItIsSpelt) {
  EXPECT_THAT(json_error("{\"a\": 1,\n\"\\u0061\": 2}"), Mentions("j:2", "\"a\" appears twice"));
  std::string large = "{";
  for (int key = 0; key < 100; ++key) large += "\"" + std::to_string(key) + "\": {\"7\": 0},\n";
  EXPECT_EQ(JsonValue::parse(large + "}", "j").members().size(), 100);
  EXPECT_THAT(json_error(large + "\"7\": 0}"), Mentions("j:101", "twice"));
}

TEST(Json, AValueKnowsItsLineAndPath) {
  const JsonValue root = JsonValue::parse("{\"a\": [[1], {}],\n\"b\\tc\": [{\"d\": 1},\n{\"d\":\n2}]}", "j");
  EXPECT_EQ(root.place(), "j:1");
  EXPECT_EQ(root.at("a").items()[1].place(), "j:1: a[1]");
  EXPECT_EQ(root.at("b\tc").items()[1].at("d").place(), "j:4: b\tc[1].d");
}

TEST(Json, AStructuredParamReadsAsSortedJson) {
  const JsonValue root =
      JsonValue::parse(R"({"p": {"x": {"b": [1, NaN,], "a": 2.0}, "y": null, "z": 2.0}})", "j");
  const std::map<std::string, std::string> wanted{
      {"x", R"({"a":2.0,"b":[1,null]})"}, {"y", "null"}, {"z", "2"}};
  EXPECT_EQ(root.text_map_at("p"), wanted);
}

TEST(Json, AWholeNumberNeverWrapsAround) {
  EXPECT_EQ(JsonValue::parse("9223372036854775807", "j").integer(), INT64_MAX);
  EXPECT_THAT(refusal_of([] { return JsonValue::parse("9223372036854775808", "j").integer(); }),
              Mentions("whole number"));
}

}  // namespace
}  // namespace pawl
