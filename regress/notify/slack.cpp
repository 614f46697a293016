// This file sends a notice to one of Slack's incoming webhooks.
#include <nlohmann/json.hpp>

#include "core/text/json.h"
#include "core/text/text.h"
#include "regress/notify/senders.h"

namespace pawl::notify {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kHeaderBytes = 150;
constexpr std::size_t kSectionBytes = 3'000;

// Escaping disarms <!channel>, <@U123> and forged links.
std::string escaped(const std::string& text) {
  return replaced(replaced(replaced(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string header_text(const Notice& notice) {
  std::size_t bytes = kHeaderBytes;
  while (escaped(shorten(notice.title, bytes)).size() > kHeaderBytes) --bytes;
  return escaped(shorten(notice.title, bytes));
}

std::string lines_text(const Notice& notice) { return escaped(join(notice.lines, "\n")); }

// Slack has no tables, and no way to write a backtick in a code block.
std::string table_text(const Notice& notice) {
  return "```\n" + escaped(replaced(report::render_table(notice.series, Format::table), "`", "'")) + "```";
}

Json plain_block(const char* type, const std::string& text) {
  return {{"type", type}, {"text", {{"type", "plain_text"}, {"text", text}, {"emoji", false}}}};
}

// With `verbatim`, a bare @here or #channel is not looked up.
Json markup_block(const std::string& text) {
  return {{"type", "section"}, {"text", {{"type", "mrkdwn"}, {"text", text}, {"verbatim", true}}}};
}

}  // namespace

Delivery deliver_slack(const Receiver& receiver, const Notice& notice, bool dry_run) {
  const Notice shown = abridged(notice, [](const Notice& shorter) {
    return lines_text(shorter).size() <= kSectionBytes && table_text(shorter).size() <= kSectionBytes;
  });
  Json blocks = Json::array({plain_block("header", header_text(shown))});
  if (!shown.lines.empty()) blocks.push_back(plain_block("section", lines_text(shown)));
  if (!shown.series.rows.empty()) blocks.push_back(markup_block(table_text(shown)));
  if (!shown.url.empty()) blocks.push_back(markup_block("<" + escaped(shown.url) + "|Details>"));
  if (!shown.dashboard_url.empty())
    blocks.push_back(markup_block("<" + escaped(shown.dashboard_url) + "|Dashboard>"));
  const Json message{{"text", escaped(shown.title)},
                     {"mrkdwn", false},
                     {"unfurl_links", false},
                     {"unfurl_media", false},
                     {"blocks", blocks}};
  return post_to_secret_url(receiver, dump_json(message), {}, dry_run);
}

}  // namespace pawl::notify
