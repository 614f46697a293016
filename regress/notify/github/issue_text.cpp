#include "regress/notify/github/issue_text.h"

#include <fmt/core.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text/text.h"
#include "regress/report/prose.h"

namespace pawl::notify {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kHiddenLineVersion = 1;
constexpr std::string_view kOpening = "<!-- pawl-alert ";
constexpr std::string_view kClosing = " -->";
constexpr std::size_t kBodyBytes = 65'000;
constexpr std::size_t kHiddenBytes = 44'000;
constexpr std::size_t kIssueTitleBytes = 256;

// Finds the list with the most items, at any depth.
Json* longest_list(Json& value) {
  if (!value.is_structured()) return nullptr;
  Json* longest = value.is_array() && !value.empty() ? &value : nullptr;
  for (Json& member : value) {
    Json* inner = longest_list(member);
    if (inner != nullptr && (longest == nullptr || inner->size() > longest->size())) longest = inner;
  }
  return longest;
}

std::string hidden_line(const Notice& notice, std::size_t room) {
  Json state{{"pawl", kHiddenLineVersion},
             {"event", kNoticeEventWords.name(notice.event)},
             {"whole", true},
             {"data", notice.json.empty() ? Json::object() : Json::parse(notice.json)}};
  while (true) {
    // Each '>' is escaped, so that no text can end the HTML comment.
    std::string line = fmt::format("{}{} {}{}", kOpening, notice.alert,
                                   join(split(dump_json(state), '>'), "\\u003e"), kClosing);
    if (line.size() <= room || state["data"].empty()) return line;
    state["whole"] = false;
    if (Json* list = longest_list(state["data"])) {
      list->erase(list->begin() + static_cast<std::ptrdiff_t>(list->size() * 7 / 8), list->end());
    } else {
      state["data"] = Json::object();
    }
  }
}

std::string markdown(const Notice& notice) {
  std::string text;
  for (const std::string& line : notice.lines) text += '\n' + report::markdown_prose(line) + '\n';
  if (!notice.series.rows.empty()) text += '\n' + report::render_table(notice.series, Format::markdown);
  if (!notice.url.empty()) text += fmt::format("\n[Details]({})\n", notice.url);
  if (!notice.dashboard_url.empty()) text += fmt::format("\n[Dashboard]({})\n", notice.dashboard_url);
  return text;
}

std::string below(const std::string& first_line, const Notice& notice) {
  const auto text = [&](const Notice& shown) { return first_line + '\n' + markdown(shown); };
  return text(abridged(notice, [&](const Notice& shown) { return text(shown).size() <= kBodyBytes; }));
}

}  // namespace

// A title has no code spans to rely on, so a zero-width space breaks mentions and references.
std::string issue_title(const Notice& notice) {
  const std::string title = abridged(notice, [](const Notice&) { return true; }).title;
  return shorten(replaced(replaced(title, "@", "@\u200B"), "#", "#\u200B"), kIssueTitleBytes);
}

std::string issue_body(const Notice& notice) { return below(hidden_line(notice, kHiddenBytes), notice); }

std::string with_hidden_line(const std::string& body, const Notice& notice) {
  const std::string rest = body.substr(std::min(body.find('\n'), body.size()));
  return hidden_line(notice, std::min(kHiddenBytes, kBodyBytes - std::min(rest.size(), kBodyBytes))) + rest;
}

std::string closing_comment(const Notice& notice) {
  Notice titled = notice;
  titled.lines.insert(titled.lines.begin(), notice.title);
  return below(fmt::format("<!-- pawl-closed {} -->", notice.alert), titled);
}

std::string alert_of(const std::string& body) {
  if (!body.starts_with(kOpening)) return {};
  return body.substr(kOpening.size(), body.find_first_of(" \r\n", kOpening.size()) - kOpening.size());
}

bool read_hidden_line(const std::string& body, AlertIssue& issue) {
  const std::string line = body.substr(0, body.find(kClosing));
  try {
    const std::string text = line.substr(std::min(line.find('{'), line.size()));
    // JsonValue refuses JSON that nests so deeply that writing it would overflow the stack.
    static_cast<void>(JsonValue::parse(text, "the issue"));
    const Json state = Json::parse(text);
    if (state.at("pawl") != kHiddenLineVersion) return false;
    issue.event = kNoticeEventWords.parse(state.at("event").get<std::string>());
    issue.is_whole = state.at("whole").get<bool>();
    issue.json = dump_json(state.at("data"));
    return true;
  } catch (const Json::exception&) {
    return false;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace pawl::notify
