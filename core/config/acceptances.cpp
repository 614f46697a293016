#include "core/config/acceptances.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/results/units.h"
#include "core/text/text.h"
#include "core/text/yaml.h"

namespace pawl {
namespace {

constexpr int kAcceptancesVersion = 1;

// The sign is dropped: a bound is always in the worse direction, and people copy it from a change.
Bound read_bound(const YamlValue& value) {
  const std::string text = value.text();
  std::size_t end = std::min(text.find_first_not_of("0123456789.,+-"), text.size());
  const std::size_t exponent_end = std::min(text.find_first_not_of("0123456789+-", end + 1), text.size());
  if (lower(text.substr(end, 1)) == "e" && exponent_end > end + 1) end = exponent_end;
  std::string digits = text.substr(0, end);
  const std::size_t comma = digits.find(',');
  if (comma != std::string::npos && digits.size() - comma != 4) digits[comma] = '.';  // 1,000 is ambiguous.
  Bound bound{std::abs(parse_number(digits).value_or(0)), trim(text.substr(end))};
  if (bound.amount == 0)
    value.fail(fmt::format("'{}' is not a bound; write it as 12%, or as an amount such as 64 KiB", text));
  if (bound.unit.empty()) {
    value.fail(
        fmt::format("the bound '{0}' has no unit; write a percentage such as 12%, or an amount such as "
                    "'{0} count'",
                    text));
  }
  return bound;
}

Acceptance read_entry(const YamlValue& entry) {
  if (const auto kind = entry.find("undecided")) {
    entry.allow_keys({"undecided", "reason"});
    constexpr EnumWords<DoubtKind, 2> kAcceptable{"cause that a line can accept", {"base", "cases"}};
    return {.reason = entry.text_at("reason").value_or(""),
            .place = entry.place(),
            .undecided = kAcceptable.parse(kind->text(), kind->place())};
  }
  entry.allow_keys({"case", "metric", "hardware", "bound", "reason"});
  const auto required = [&](const std::string& key, const char* example) {
    std::optional<YamlValue> value = entry.find(key);
    if (!value) entry.fail(fmt::format("this entry has no {0}; add one, such as '{0}: {1}'", key, example));
    return std::move(*value);
  };
  std::vector<std::string> cases;
  for (const YamlValue& item : required("case", "softmax_forward").items()) cases.push_back(item.text());
  if (cases.empty())
    entry.fail("this entry's list of cases is empty; name one, such as 'case: softmax_forward'");
  return {.cases = std::move(cases),
          .metric = required("metric", "time").text(),
          .hardware = entry.text_at("hardware").value_or("*"),
          .bound = read_bound(required("bound", "12%")),
          .reason = entry.text_at("reason").value_or(""),
          .place = entry.place()};
}

// A pasted line is seldom indented like the ones above it.
std::string with_entries_aligned(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    const std::string bare = trim(line);
    if (!bare.starts_with("- ")) continue;
    if (!trim(bare.substr(1)).starts_with('{')) return text;
    line = bare;
  }
  return join(lines, "\n");
}

std::vector<YamlValue> entries_of(const std::string& text, const std::string& source_name) {
  const YamlValue file = YamlValue::parse(with_entries_aligned(text), source_name);
  if (!file.is_map() || file.find("case") || file.find("undecided")) return file.items();
  file.check_version(kAcceptancesVersion);
  file.allow_keys({"pawl", "accepted"});
  return file.items_at("accepted");
}

// Repairing one line of a broken file must not bring the others back.
std::vector<Acceptance> readable_entries(const std::string& text) {
  std::vector<YamlValue> entries;
  try {
    entries = entries_of(text, kAcceptancesFile);
  } catch (const InputError&) {
    std::vector<std::string> pieces{""};
    for (const std::string& line : split(text, '\n')) {
      if (trim(line).starts_with("- ")) pieces.emplace_back();
      pieces.back() += line + '\n';
    }
    for (const std::string& piece : pieces) {
      try {
        for (YamlValue& entry : entries_of(piece, kAcceptancesFile)) entries.push_back(std::move(entry));
      } catch (const InputError&) {
        continue;
      }
    }
  }
  std::vector<Acceptance> readable;
  for (const YamlValue& entry : entries) {
    try {
      readable.push_back(read_entry(entry));
    } catch (const InputError&) {
      continue;
    }
  }
  return readable;
}

bool accept_the_same(const Acceptance& a, const Acceptance& b) {
  if (a.undecided || b.undecided) return a.undecided == b.undecided;
  if (a.cases != b.cases || a.metric != b.metric || a.hardware != b.hardware) return false;
  const double converted = a.bound.amount * conversion_factor(a.bound.unit, b.bound.unit).value_or(0);
  return std::abs(converted - b.bound.amount) <= 1e-9 * b.bound.amount;
}

// Quotes a glob so that it is safe in a terminal and in Markdown's code. A byte that YAML cannot carry, or
// that reading would trim, becomes the wildcard '?'.
std::string quoted_glob(const std::string& text) {
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  std::string wide = text;
  std::replace_if(wide.begin(), wide.end(), is_ascii, 'x');
  const bool keeps_wide = printable(wide) == wide;
  std::string quoted = "\"";
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (!is_ascii(byte)) {
      quoted += keeps_wide ? byte : '?';
    } else if (byte < ' ' || byte == '\x7F' || (byte == ' ' && (i == 0 || i + 1 == text.size()))) {
      quoted += '?';
    } else if (byte == '`' || (byte == '[' && quoted.ends_with("##"))) {
      quoted += fmt::format("\\x{:02X}", static_cast<int>(byte));
    } else {
      if (byte == '"' || byte == '\\') quoted += '\\';
      quoted += byte;
    }
  }
  return quoted + '"';
}

std::string scalar(const std::string& text) {
  const std::string folded = lower(text);
  const bool is_plain =
      !text.empty() && text == trim(text) && text[0] != '%' && text[0] != '-' && folded != "null" &&
      folded.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-./% ") == std::string::npos;
  return is_plain ? text : quoted_glob(text);
}

}  // namespace

std::string Bound::text() const { return fmt::format("{:.12g}{}{}", amount, is_relative() ? "" : " ", unit); }

bool Acceptance::covers(const SeriesId& series) const {
  return !undecided && glob_match(metric, series.metric) && glob_match(hardware, series.hardware) &&
         std::ranges::any_of(cases, [&](const std::string& glob) { return series.id.matches(glob); });
}

std::string Acceptance::line() const {
  if (undecided)
    return fmt::format("- {{undecided: {}, reason: {}}}", kDoubtKindWords.name(*undecided),
                       quoted_glob(reason));
  std::vector<std::string> globs = cases;
  std::ranges::transform(globs, globs.begin(), quoted_glob);
  return fmt::format("- {{case: {}, metric: {}, {}bound: {}, reason: {}}}",
                     globs.size() == 1 ? globs.front() : "[" + join(globs, ", ") + "]", scalar(metric),
                     hardware == "*" ? "" : fmt::format("hardware: {}, ", scalar(hardware)),
                     scalar(bound.text()), quoted_glob(reason));
}

std::vector<Acceptance> parse_acceptances(const std::string& text, const std::string& source_name) {
  std::vector<Acceptance> acceptances;
  for (const YamlValue& entry : entries_of(text, source_name)) {
    acceptances.push_back(read_entry(entry));
    if (acceptances.back().reason.empty())
      entry.fail("this entry has no reason; say in 'reason' why the change is worth it");
  }
  return acceptances;
}

void mark_already_in_base(std::vector<Acceptance>& acceptances, const std::string& earlier_text) {
  std::vector<Acceptance> earlier = readable_entries(earlier_text);
  std::vector<bool> paired(acceptances.size());
  // Among entries that accept the same, the reason tells which one is the old one.
  for (const bool by_reason : {true, false}) {
    for (std::size_t i = 0; i < acceptances.size(); ++i) {
      if (paired[i]) continue;
      const auto twin = std::find_if(earlier.begin(), earlier.end(), [&](const Acceptance& old) {
        return (!by_reason || old.reason == acceptances[i].reason) && accept_the_same(old, acceptances[i]);
      });
      if (twin == earlier.end()) continue;
      earlier.erase(twin);
      paired[i] = true;
      acceptances[i].already_in_base = true;
    }
  }
}

}  // namespace pawl
