#include "regress/notify/github/issues.h"

#include <fmt/core.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/io/log.h"
#include "core/text/text.h"
#include "regress/notify/github/issue_text.h"

namespace pawl::notify {
namespace {

using Json = nlohmann::ordered_json;

struct Issue : AlertIssue {
  std::string title;
  std::string body;
  bool is_readable = false;
};

Issue read_issue(const JsonValue& item) {
  Issue issue;
  issue.number = item.at("number").integer();
  issue.url = printable(item.text_at("html_url"));
  issue.is_open = item.text_at("state") == "open";
  issue.title = item.text_at("title");
  issue.body = item.text_at("body");
  issue.alert = alert_of(issue.body);
  issue.is_readable = !issue.alert.empty() && read_hidden_line(issue.body, issue);
  return issue;
}

// Lists the alerts' issues by their author, oldest first. Labels would not do, as people remove them, and nor
// would a search, whose index lags.
std::vector<Issue> own_issues(GitHubApi& api) {
  std::vector<Issue> issues;
  api.list(api.repository_url("/issues?state=all&creator=" + percent_encoded(api.login())),
           [&](const JsonValue& item) {
             if (!item.has("pull_request") && api.is_own(item)) issues.push_back(read_issue(item));
           });
  std::erase_if(issues, [](const Issue& issue) { return issue.alert.empty(); });
  std::sort(issues.begin(), issues.end(), [](const Issue& a, const Issue& b) { return a.number < b.number; });
  // An issue that is opened between two pages pushes another issue onto both pages.
  const auto same = [](const Issue& a, const Issue& b) { return a.number == b.number; };
  issues.erase(std::unique(issues.begin(), issues.end(), same), issues.end());
  return issues;
}

class IssueWriter {
 public:
  IssueWriter(const GitHubTarget& target, const Receiver& receiver, const Notice& notice)
      : api_(target, "write the issue of alert " + notice.alert, "issues: write"),
        receiver_(receiver),
        notice_(notice),
        content_{{"title", issue_title(notice)}, {"body", issue_body(notice)}} {}

  // Returns the issue's web address. A create that got no clear answer may have taken effect, so each
  // try starts from the list.
  std::string write() {
    bool assigns = !receiver_.assignees.empty();
    for (bool retried = false;;) {
      if (const std::optional<Issue> issue = find()) {
        if (notice_.event == NoticeEvent::closed) {
          close(*issue);
        } else {
          update(*issue);
        }
        return issue->url;
      }
      if (notice_.event == NoticeEvent::closed) return {};
      Json fields = content_;
      if (!receiver_.labels.empty()) fields["labels"] = receiver_.labels;
      if (assigns) fields["assignees"] = receiver_.assignees;
      const HttpReply reply = api_.call_once("POST", api_.repository_url("/issues"), dump_json(fields));
      if (reply.status == 422 && std::exchange(assigns, false)) {
        warn(
            fmt::format("{}: GitHub refused the issue, so it goes without its assignees; check that each "
                        "has access to the repository",
                        receiver_.place));
      } else if (api_.wait_to_retry(reply)) {
        retried = true;
      } else {
        const Issue created = read_issue(api_.expect(reply, 201));
        // The earlier create can also have landed after the list was read.
        return retried ? find().value_or(created).url : created.url;
      }
    }
  }

 private:
  [[nodiscard]] std::string url_of(const Issue& issue) const {
    return api_.repository_url(fmt::format("/issues/{}", issue.number));
  }

  void change(const Issue& issue, const Json& fields) {
    api_.expect(api_.call("PATCH", url_of(issue), dump_json(fields)), 200);
  }

  // Two jobs that raced leave two issues. The API cannot delete an issue, so the later one is closed.
  std::optional<Issue> find() {
    std::optional<Issue> first;
    for (const Issue& issue : own_issues(api_)) {
      if (issue.alert != notice_.alert) continue;
      if (first) {
        change(issue, {{"state", "closed"},
                       {"state_reason", "not_planned"},
                       {"body", fmt::format("Duplicate of #{}", first->number)}});
      } else {
        first = issue;
      }
    }
    return first;
  }

  // An issue that a person has closed stays closed.
  void update(const Issue& issue) {
    Json fields = content_;
    if (!issue.is_open && issue.event == NoticeEvent::closed) fields["state"] = "open";
    if (fields != Json{{"title", issue.title}, {"body", issue.body}}) change(issue, fields);
  }

  void close(const Issue& issue) {
    if (issue.event == NoticeEvent::closed) return;
    comment_once(url_of(issue) + "/comments", closing_comment(notice_));
    Json fields{{"body", with_hidden_line(issue.body, notice_)}};
    if (issue.is_open) fields.update(Json{{"state", "closed"}, {"state_reason", "completed"}});
    change(issue, fields);
  }

  void comment_once(const std::string& url, const std::string& body) {
    bool retried = false;
    for (; api_.own_comments(url, body).empty(); retried = true) {
      const HttpReply reply = api_.call_once("POST", url, dump_json({{"body", body}}));
      if (api_.wait_to_retry(reply)) continue;
      api_.expect(reply, 201);
      break;
    }
    if (!retried) return;
    const std::vector<OwnComment> comments = api_.own_comments(url, body);
    for (std::size_t i = 1; i < comments.size(); ++i) std::ignore = api_.call("DELETE", comments[i].url);
  }

  GitHubApi api_;
  const Receiver& receiver_;
  const Notice& notice_;
  Json content_;
};

std::string preview(const Receiver& receiver, const Notice& notice) {
  if (notice.event == NoticeEvent::closed)
    return "Close the alert's issue, with this comment:\n" + closing_comment(notice);
  std::string text = fmt::format("Open or update the alert's issue.\nTitle: {}\n", issue_title(notice));
  if (!receiver.labels.empty()) text += fmt::format("Labels: {}\n", join(receiver.labels, ", "));
  if (!receiver.assignees.empty()) text += fmt::format("Assignees: {}\n", join(receiver.assignees, ", "));
  return text + issue_body(notice);
}

}  // namespace

std::vector<AlertIssue> alert_issues(const GitHubTarget& target) {
  GitHubApi api(target, "read the issues", "issues: read");
  std::vector<AlertIssue> found;
  std::vector<std::string> seen;
  for (const Issue& issue : reading_replies(target, [&] { return own_issues(api); })) {
    if (issue.alert.starts_with(kTestAlert) || contains(seen, issue.alert)) continue;
    seen.push_back(issue.alert);
    if (issue.is_readable) {
      found.push_back(static_cast<const AlertIssue&>(issue));
    } else if (issue.is_open) {
      warn(
          fmt::format("the hidden first line of {} was edited, or is from a newer pawl; restore it from "
                      "the issue's history, or close the issue",
                      issue.url));
    }
  }
  return found;
}

std::string write_issue(const GitHubTarget& target, const Receiver& receiver, const Notice& notice) {
  return reading_replies(target, [&] { return IssueWriter(target, receiver, notice).write(); });
}

Delivery deliver_issue(const Receiver& receiver, const Notice& notice, bool dry_run) {
  if (dry_run) return {.preview = preview(receiver, notice)};
  return {.url = write_issue(github_target_from_environment(), receiver, notice)};
}

}  // namespace pawl::notify
