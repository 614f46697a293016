// This file sends a notice as plain-text mail.
#include <fmt/chrono.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <algorithm>
#include <ctime>

#include "core/text/text.h"
#include "regress/notify/senders.h"

namespace pawl::notify {
namespace {

// In base64, this many bytes fill the 76 columns that a line may have.
constexpr std::size_t kBodyLineBytes = 57;
constexpr std::size_t kSubjectWordBytes = 39;

std::string base64(std::string_view bytes) {
  std::string text(bytes.size() / 3 * 4 + 5, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

// Encodes a subject by RFC 2047. Text that looks like an encoded word is encoded too, or a reader would
// decode it.
std::string subject_value(std::string_view title) {
  const auto is_ascii = [](char byte) { return byte >= ' ' && byte <= '~'; };
  if (std::all_of(title.begin(), title.end(), is_ascii) && title.find("=?") == std::string_view::npos)
    return std::string(title);
  std::vector<std::string> words;
  while (!title.empty()) {
    std::size_t size = std::min(title.size(), kSubjectWordBytes);
    // An encoded word must hold whole characters.
    while (size < title.size() && (static_cast<unsigned char>(title[size]) & 0xC0U) == 0x80U) --size;
    words.push_back(fmt::format("=?UTF-8?B?{}?=", base64(title.substr(0, size))));
    title.remove_prefix(size);
  }
  return join(words, "\r\n ");
}

std::string body_text(const Notice& notice) {
  std::vector<std::string> paragraphs{notice.title + '\n'};
  if (!notice.lines.empty()) paragraphs.push_back(join(notice.lines, "\n") + '\n');
  if (!notice.series.rows.empty()) paragraphs.push_back(report::render_table(notice.series, Format::table));
  if (!notice.url.empty()) paragraphs.push_back(notice.url + '\n');
  if (!notice.dashboard_url.empty()) paragraphs.push_back("Dashboard: " + notice.dashboard_url + '\n');
  return join(paragraphs, "\n");
}

std::string message_text(const Receiver& receiver, const Notice& shown, const std::string& id) {
  const std::string domain = receiver.from.substr(receiver.from.find('@') + 1);
  std::string message =
      join({fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} +0000", fmt::gmtime(std::time(nullptr))),
            "From: " + receiver.from, "To: " + join(receiver.to, ",\r\n "),
            "Subject: " + subject_value(shown.title), fmt::format("Message-ID: <pawl.{}@{}>", id, domain),
            // This header puts an alert's mails in one thread.
            fmt::format("References: <pawl.alert.{}@{}>", shown.alert, domain),
            "Auto-Submitted: auto-generated", "MIME-Version: 1.0", "Content-Type: text/plain; charset=utf-8",
            "Content-Transfer-Encoding: base64", "", ""},
           "\r\n");
  const std::string body = join(split(body_text(shown), '\n'), "\r\n");
  for (std::size_t at = 0; at < body.size(); at += kBodyLineBytes)
    message += base64(std::string_view(body).substr(at, kBodyLineBytes)) + "\r\n";
  return message;
}

}  // namespace

Delivery deliver_mail(const Receiver& receiver, const Notice& notice, bool dry_run) {
  const Notice shown = abridged(notice, [](const Notice&) { return true; });
  if (dry_run) {
    return {.preview = fmt::format("From: {}\nTo: {}\nSubject: {}\n\n{}", receiver.from,
                                   join(receiver.to, ", "), shown.title, body_text(shown))};
  }
  send_mail(receiver, message_text(receiver, shown, notice_id(notice)));
  return {};
}

}  // namespace pawl::notify
