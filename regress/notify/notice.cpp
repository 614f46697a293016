#include "regress/notify/notice.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/text/text.h"
#include "regress/notify/http.h"
#include "regress/report/cell_text.h"

namespace pawl::notify {
namespace {

constexpr std::size_t kMostItems = 200;
constexpr std::size_t kTitleBytes = 200;
constexpr std::size_t kLineBytes = 500;
constexpr std::size_t kCellBytes = 160;
constexpr std::size_t kLinkBytes = 1'000;

std::string one_line(const std::string& text, std::size_t bytes) {
  return shorten(trim(report::inline_text(text)), bytes);
}

std::string safe_link(const std::string& url) {
  constexpr std::string_view kStructure = ":/?#&=%+@,;[]";
  std::string link;
  for (const char byte : url)
    link += kStructure.find(byte) != std::string_view::npos ? std::string{byte} : percent_encoded({&byte, 1});
  return Origin::of(link) && link.size() <= kLinkBytes ? link : "";
}

Notice first_items(const Notice& whole, std::size_t most) {
  Notice notice{.alert = whole.alert,
                .event = whole.event,
                .title = one_line(whole.title, kTitleBytes),
                .series = {whole.series.columns},
                .url = safe_link(whole.url),
                .dashboard_url = safe_link(whole.dashboard_url)};
  if (notice.title.empty()) notice.title = "Alert " + whole.alert;
  const std::size_t lines = std::min(most, whole.lines.size());
  const std::size_t rows = std::min(most, whole.series.rows.size());
  for (std::size_t i = 0; i < lines; ++i) notice.lines.push_back(one_line(whole.lines[i], kLineBytes));
  std::erase(notice.lines, "");
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::string& cell : notice.series.rows.emplace_back(whole.series.rows[i]))
      cell = one_line(cell, kCellBytes);
  }
  if (lines < whole.lines.size())
    notice.lines.push_back(fmt::format("Not shown: {}.", count_of(whole.lines.size() - lines, "more line")));
  if (rows < whole.series.rows.size())
    notice.lines.push_back(fmt::format("Shown: {} of {} series.", rows, whole.series.rows.size()));
  return notice;
}

}  // namespace

Notice abridged(const Notice& notice, const std::function<bool(const Notice&)>& fits) {
  for (std::size_t most = kMostItems;; most = most * 3 / 4) {
    Notice shorter = first_items(notice, most);
    if (most == 0 || fits(shorter)) return shorter;
  }
}

std::string notice_id(const Notice& notice) {
  return sha256_hex(join({notice.alert, kNoticeEventWords.name(notice.event), notice.title,
                          join(notice.lines, "\n"), report::render_table(notice.series, Format::csv)},
                         "\n"))
      .substr(0, 32);
}

}  // namespace pawl::notify
