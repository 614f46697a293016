#include "runner/formats/result_text.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/io/log.h"
#include "core/text/text.h"
#include "runner/formats/embedded_json.h"

namespace pawl::runner {
namespace {

constexpr std::size_t kMostWarnings = 10;
constexpr std::string_view kBlanks = " \t";

// No format holds a raw escape character, so removing escape sequences loses no data.
std::string without_colour_codes(std::string whole) {
  if (whole.find('\x1B') == npos) return whole;
  std::string_view text = whole;
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t start = text.find('\x1B'); start != npos; start = text.find('\x1B')) {
    plain += text.substr(0, start);
    const std::size_t last = text.find_first_not_of("[(0123456789;?", start + 1);
    // A printable ASCII byte ends the code. Any other byte is a line break or part of a character.
    text.remove_prefix(last == npos ? text.size() : last + (text[last] >= ' ' && text[last] <= '~' ? 1 : 0));
  }
  plain += text;
  return plain;
}

// GitHub Actions starts each line of a saved log with a time stamp.
std::size_t time_stamp_length(std::string_view line) {
  constexpr std::string_view kPattern = "0000-00-00T00:00:00.0000000Z ";
  const auto fits = [](char wanted, char found) {
    return wanted == '0' ? found >= '0' && found <= '9' : found == wanted;
  };
  return line.size() >= kPattern.size() && std::equal(kPattern.begin(), kPattern.end(), line.begin(), fits)
             ? kPattern.size()
             : 0;
}

std::string without_time_stamps(std::string text) {
  if (time_stamp_length(text) == 0) return text;
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) line.erase(0, time_stamp_length(line));
  return join(lines, "\n");
}

JsonValue parse_results(std::string json, const std::string& name) {
  try {
    return JsonValue::parse(std::move(json), name);
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("invalid literal") == npos) throw;
    throw InputError(
        fmt::format("{}; if a benchmark printed that, have the tool write its JSON to a file", error.what()));
  }
}

}  // namespace

ResultText::ResultText(std::string text, std::string name, const std::vector<std::string_view>& json_keys)
    : name_(std::move(name)) {
  text = without_time_stamps(without_colour_codes(std::move(text)));
  if (const auto whole =
          starts_as_results(text, json_keys) ? JsonValue::try_parse(text, name_) : std::nullopt) {
    documents_ = {*whole};
    return;
  }
  EmbeddedJson found = separate_json(std::exchange(text, {}), json_keys);
  text_ = std::move(found.rest);
  if (found.count == 0) return;
  const JsonValue parsed = parse_results(std::move(found.json), name_);
  documents_ = found.count == 1 ? std::vector{parsed} : parsed.items();
}

std::vector<TextLine> ResultText::lines() const {
  std::vector<TextLine> found;
  std::size_t number = 0;
  for (std::size_t start = 0; start < text_.size();) {
    const std::size_t end = std::min(text_.find('\n', start), text_.size());
    const std::string_view line = std::string_view(text_).substr(start, end - start);
    start = end + 1;
    ++number;
    const std::size_t first = line.find_first_not_of(kBlanks);
    if (first == npos) continue;
    found.push_back(
        {number, line.substr(first, line.find_last_not_of(kBlanks) - first + 1), end == text_.size()});
  }
  return found;
}

std::vector<JsonValue> ResultText::take_documents(bool (*is_wanted)(const JsonValue&)) {
  std::vector<JsonValue> taken;
  std::vector<JsonValue> left;
  for (JsonValue& document : documents_) (is_wanted(document) ? taken : left).push_back(std::move(document));
  documents_ = std::move(left);
  return taken;
}

std::string ResultText::place(std::size_t line) const {
  return line == 0 ? name_ : fmt::format("{}:{}", name_, line);
}

void ResultText::warn(std::size_t line, const std::string& message) {
  if (!is_muted_ && ++warnings_ <= kMostWarnings) pawl::warn(fmt::format("{}: {}", place(line), message));
}

void ResultText::count_unshown_warnings() const {
  if (warnings_ > kMostWarnings)
    pawl::warn(fmt::format("{}: and {}", name_, count_of(warnings_ - kMostWarnings, "more warning")));
}

void ResultText::fail(std::size_t line, const std::string& message) const {
  throw InputError(place(line), message);
}

void ResultText::fail_as_cut(std::size_t line, std::string_view missing) const {
  fail(line, fmt::format("it ends before {}; the file is cut short, so write it again", missing));
}

void ResultText::pass_over(const TextLine& line) {
  if (line.is_cut) fail_as_cut(line.number, "this result does");
  warn(line.number, fmt::format("'{}' looks like a result, but cannot be read, and is passed over",
                                shorten(line.text, 80)));
}

bool has_row_with(const JsonValue& list, const std::vector<std::string>& keys) {
  const auto has_keys = [&](const JsonValue& row) {
    return std::ranges::all_of(keys, [&](const std::string& key) { return row.has(key); });
  };
  return list.is_array() && std::ranges::any_of(list.items(), has_keys);
}

bool has_row_with(const JsonValue& object, const std::string& key, const std::vector<std::string>& keys) {
  const std::optional<JsonValue> list = object.is_object() ? object.find(key) : std::nullopt;
  return list && has_row_with(*list, keys);
}

double number_in(const JsonValue& object, const std::string& key) {
  if (object.has(key) && !object.find(key)) return std::numeric_limits<double>::quiet_NaN();
  return object.at(key).number();
}

Timestamp time_since_1970(const JsonValue& ticks, int ticks_per_second) {
  constexpr double kYear5000 = 9.5e10;
  const double seconds = ticks.number() / ticks_per_second;
  if (std::isnan(seconds) || seconds < 0 || seconds > kYear5000)
    ticks.fail("expected a time, counted from 1970");
  return Timestamp(std::chrono::microseconds(std::llround(ticks.number() * (1e6 / ticks_per_second))));
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == npos;
}

}  // namespace pawl::runner
