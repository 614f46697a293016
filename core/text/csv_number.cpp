#include "core/text/csv_number.h"

#include <array>
#include <string>

#include "core/text/text.h"

namespace pawl {
namespace {

constexpr std::string_view kMinusSign = "\u2212";
constexpr std::array<std::string_view, 9> kGroupMarks{",", ".",      " ",      "'",     "_",
                                                      "’", "\u00A0", "\u202F", "\u2009"};

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::string_view group_mark_at(std::string_view text, char decimal_mark) {
  if (text.empty() || text[0] == decimal_mark) return {};
  for (const std::string_view mark : kGroupMarks) {
    if (text.starts_with(mark)) return mark;
  }
  return {};
}

}  // namespace

std::optional<double> parse_local_number(std::string_view text, char decimal_mark) {
  std::string plain;
  if (text.starts_with('-') || text.starts_with(kMinusSign)) plain = "-";
  if (!plain.empty() || text.starts_with('+'))
    text.remove_prefix(text.starts_with(kMinusSign) ? kMinusSign.size() : 1);
  std::string_view group = take_digits(text);
  plain += group;
  if (const std::string_view mark = group_mark_at(text, decimal_mark); !mark.empty()) {
    if (group.empty() || group.size() > 3 || group[0] == '0') return std::nullopt;
    while (text.starts_with(mark)) {
      text.remove_prefix(mark.size());
      group = take_digits(text);
      // India groups all but the last three digits in twos.
      if (group.size() != 3 && (group.size() != 2 || mark != "," || !text.starts_with(mark)))
        return std::nullopt;
      plain += group;
    }
  }
  if (text.starts_with(decimal_mark) && (decimal_mark == '.' || (!group.empty() && text.size() > 1))) {
    text.remove_prefix(1);
    plain.append(".").append(take_digits(text));
  }
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  return parse_number(plain.append(text));
}

}  // namespace pawl
