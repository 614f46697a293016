#include "runner/formats/expected_update.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/io/files.h"
#include "runner/formats/readers/pytorch_csv.h"

namespace pawl::runner {
namespace {

// Decoding keeps these characters, and their order, whatever it does to others.
bool is_visible_ascii(char byte) { return byte > ' ' && byte <= '~'; }

// Where a file keeps its visible ASCII characters: in one byte each, or in two for UTF-16.
class Encoded {
 public:
  explicit Encoded(const std::string& bytes) {
    const std::string_view start = std::string_view(bytes).substr(0, 2);
    if (start == "\xFF\xFE" || start.find('\0') == 1) unit_ = std::string_view("x\0", 2);
    if (start == "\xFE\xFF" || start.find('\0') == 0) unit_ = std::string_view("\0x", 2);
    for (std::size_t at = 0; at + unit_.size() <= bytes.size(); at += unit_.size()) {
      const char letter = bytes[at + unit_.find('x')];
      if (is_visible_ascii(letter) && bytes.compare(at, unit_.size(), encode({&letter, 1})) == 0)
        starts_.push_back(at);
    }
  }

  [[nodiscard]] std::ptrdiff_t visible_count() const { return std::ssize(starts_); }
  [[nodiscard]] std::size_t start_of(std::size_t visible) const { return starts_.at(visible); }
  [[nodiscard]] std::size_t end_of(std::size_t visible) const { return start_of(visible) + unit_.size(); }

  [[nodiscard]] std::string encode(std::string_view ascii) const {
    std::string bytes;
    for (const char letter : ascii) {
      for (const char byte : unit_) bytes += byte == 'x' ? letter : byte;
    }
    return bytes;
  }

 private:
  std::string_view unit_ = "x";  // The letter x, encoded.
  std::vector<std::size_t> starts_;
};

std::string number_text(double value, char decimal_mark) {
  if (value == std::floor(value)) return fmt::format("{:.0f}", value);
  std::string text = fmt::format("{}", value);
  const std::size_t point = text.find('.');
  if (point == std::string::npos) return text;
  text[point] = decimal_mark;
  // Three decimals could be taken for a group of thousands, so a fourth is added.
  return text.size() - point == 4 ? text + '0' : text;
}

std::string with_values(const std::string& bytes, const std::string& text,
                        const std::vector<ExpectedResult>& rows, const std::map<std::size_t, double>& values,
                        char decimal_mark) {
  const Encoded encoded(bytes);
  std::string result;
  std::size_t copied = 0;
  std::size_t counted = 0;
  std::size_t visible = 0;
  for (const auto& [index, value] : values) {
    const ExpectedResult& row = rows.at(index);
    visible += std::count_if(text.begin() + counted, text.begin() + row.offset, is_visible_ascii);
    counted = row.offset;
    result.append(bytes, copied, encoded.start_of(visible) - copied) +=
        encoded.encode(number_text(value, decimal_mark));
    copied =
        encoded.end_of(visible + std::count_if(row.written.begin(), row.written.end(), is_visible_ascii) - 1);
  }
  return result.append(bytes, copied);
}

bool reads_as(const std::string& bytes, const std::string& source_name,
              const std::vector<ExpectedResult>& wanted) {
  try {
    const std::vector<ExpectedResult> rows = read_expected_results(decode_text(bytes), source_name);
    return std::equal(
        rows.begin(), rows.end(), wanted.begin(), wanted.end(), [](const auto& a, const auto& b) {
          return a.id == b.id && a.metric == b.metric && a.value == b.value && a.margin == b.margin;
        });
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string with_expected_values(const std::string& bytes, const std::string& source_name,
                                 const std::map<std::size_t, double>& values) {
  const std::string text = decode_text(bytes);
  std::vector<ExpectedResult> rows = read_expected_results(text, source_name);
  if (Encoded(bytes).visible_count() != std::count_if(text.begin(), text.end(), is_visible_ascii))
    throw InputError(source_name, "it holds NUL bytes or broken UTF-16; save it as plain UTF-8");
  for (const auto& [index, value] : values) rows.at(index).value = value;
  // A comma after a semicolon and a digit, as in ";0,1", shows a file of decimal commas.
  const bool likes_commas = text.find(";0,") != std::string::npos || text.find("\t0,") != std::string::npos;
  for (const char decimal_mark : std::string_view(likes_commas ? ",." : ".,")) {
    std::string result = with_values(bytes, text, rows, values, decimal_mark);
    if (reads_as(result, source_name, rows)) return result;
  }
  throw InputError(
      source_name,
      "new values would change how its other numbers are read; write them all as plain digits, such as "
      "1234.5");
}

}  // namespace pawl::runner
