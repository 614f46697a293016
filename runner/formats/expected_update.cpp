#include "runner/formats/expected_update.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text/encoding.h"
#include "runner/formats/readers/pytorch_csv.h"

namespace pawl::runner {
namespace {

std::string number_text(double value, char decimal_mark) {
  if (value == std::floor(value)) return fmt::format("{:.0f}", value);
  std::string text = fmt::format("{}", value);
  const std::size_t point = text.find('.');
  if (point == std::string::npos) return text;
  text[point] = decimal_mark;
  // Three decimals could be taken for a group of thousands, so a fourth is added.
  return text.size() - point == 4 ? text + '0' : text;
}

// `saved` is the file as UTF-8, still with its byte-order mark and its line endings. The rows' offsets are
// into the decoded text, which has no mark and one byte for each "\r\n".
std::string with_values(const std::string& saved, const std::vector<ExpectedResult>& rows,
                        const std::map<std::size_t, double>& values, char decimal_mark) {
  std::string result;
  std::size_t copied = 0;
  std::size_t at = saved.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  std::size_t decoded = 0;
  for (const auto& [index, value] : values) {
    const ExpectedResult& row = rows.at(index);
    for (; decoded < row.offset; ++decoded) at += saved.compare(at, 2, "\r\n") == 0 ? 2 : 1;
    result.append(saved, copied, at - copied).append(number_text(value, decimal_mark));
    copied = at + row.written.size();
  }
  result.append(saved, copied);
  return result;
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
  const char* encoding = marked_encoding(bytes);
  const std::string saved = recode(bytes, encoding, "UTF-8");
  if (recode(saved, "UTF-8", encoding) != bytes) {
    throw InputError(source_name, fmt::format("it holds bytes that are not {}, which an update would lose; "
                                              "save it as UTF-8, and try again",
                                              encoding));
  }
  for (const auto& [index, value] : values) rows.at(index).value = value;
  // A comma after a semicolon and a digit, as in ";0,1", shows a file of decimal commas.
  const bool likes_commas = text.find(";0,") != std::string::npos || text.find("\t0,") != std::string::npos;
  for (const char decimal_mark : std::string_view(likes_commas ? ",." : ".,")) {
    std::string result = recode(with_values(saved, rows, values, decimal_mark), "UTF-8", encoding);
    if (reads_as(result, source_name, rows)) return result;
  }
  throw InputError(
      source_name,
      "new values would change how its other numbers are read; write them all as plain digits, such as "
      "1234.5");
}

}  // namespace pawl::runner
