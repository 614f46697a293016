#include "regress/notify/github/api.h"

#include <fmt/core.h>
#include <algorithm>
#include <cctype>

#include "core/process/environment.h"
#include "core/text/text.h"

namespace pawl::notify {
namespace {

constexpr int kMostPages = 200;
constexpr std::string_view kBotSuffix = "[bot]";

bool is_path_segment(const std::string& name) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.';
  };
  return !name.empty() && name != "." && name != ".." && std::all_of(name.begin(), name.end(), is_plain);
}

std::string required_variable(const std::string& name, const std::string& remedy) {
  const std::optional<std::string> value = environment_variable(name);
  if (!value) throw InputError(fmt::format("{} is not set; {}", name, remedy));
  return *value;
}

JsonValue parse_body(const HttpReply& reply) { return JsonValue::parse(reply.body, "the reply"); }

// Returns GitHub's own words for a refusal. A proxy or a gateway answers in HTML, which is not worth quoting.
std::string explanation(const HttpReply& reply) {
  try {
    const JsonValue body = parse_body(reply);
    std::string text = body.text_at("message");
    for (const JsonValue& error : body.items_at("errors")) {
      text += ": " + (error.is_text() ? error.text() : error.text_at("message"));
    }
    return text;
  } catch (const InputError&) {
    return {};
  }
}

// The header lists alternatives, as "issues=write; pull_requests=write,contents=read". GitHub does not
// honour each of them everywhere, so the one that pawl expects comes first.
std::string missing_permission(const HttpReply& reply, const std::string& expected) {
  std::vector<std::string> alternatives;
  for (const std::string& set : split(reply.header("x-accepted-github-permissions"), ';')) {
    std::vector<std::string> names;
    for (const std::string& name : split(set, ',')) {
      if (!trim(name).empty()) names.push_back(replaced(replaced(trim(name), "_", "-"), "=", ": "));
    }
    if (!names.empty()) alternatives.push_back(join(names, ", "));
  }
  const std::string scope = expected.substr(0, expected.find(':'));
  for (const std::string& alternative : alternatives) {
    if (alternative.find(scope) != std::string::npos) return alternative;
  }
  return alternatives.empty() ? expected : alternatives.front();
}

// Enterprise Server has /api/graphql beside /api/v3.
std::string graphql_url(const std::string& api_url) {
  return api_url.substr(0, api_url.size() - (api_url.ends_with("/v3") ? 3 : 0)) + "/graphql";
}

}  // namespace

GitHubTarget github_target_from_environment() {
  GitHubTarget target{trim(environment_variable("GITHUB_API_URL").value_or("https://api.github.com"))};
  target.api_url.erase(target.api_url.find_last_not_of('/') + 1);
  if (!Origin::of(target.api_url) || target.api_url.find_first_of("?#") != std::string::npos) {
    throw InputError("GITHUB_API_URL is not the URL of an API; write it as https://HOST/api/v3, or unset it");
  }
  target.repository = trim(required_variable("GITHUB_REPOSITORY", "set it to OWNER/NAME"));
  const std::vector<std::string> parts = split(target.repository, '/');
  if (parts.size() != 2 || !std::all_of(parts.begin(), parts.end(), is_path_segment)) {
    // Not quoted, as a clone URL put here can hold a token.
    throw InputError("GITHUB_REPOSITORY is not a repository's name; set it to OWNER/NAME");
  }
  const std::string token = required_variable(
      "GITHUB_TOKEN", "in a workflow, give the step `env: {GITHUB_TOKEN: \"${{ github.token }}\"}`");
  target.token = checked_token(token, "GITHUB_TOKEN");
  return target;
}

void fail_as_not_github(const InputError& error, const GitHubTarget& target) {
  throw EnvironmentError(
      fmt::format("GITHUB_API_URL does not answer as GitHub's REST API does; check it ({})",
                  quotable(error.what(), target.token)));
}

GitHubApi::GitHubApi(GitHubTarget target, std::string task, std::string permission)
    : target_(std::move(target)),
      task_(std::move(task)),
      permission_(std::move(permission)),
      retries_("GitHub at " + Origin::of(target_.api_url).value_or(Origin{}).text()) {}

std::string GitHubApi::repository_url(const std::string& path) const {
  return fmt::format("{}/repos/{}{}", target_.api_url, target_.repository, path);
}

HttpReply GitHubApi::call_once(const std::string& method, const std::string& url,
                               const std::string& json) const {
  return target_.send({.method = method,
                       .url = url,
                       .token = target_.token,
                       .headers = {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"},
                       .json = json,
                       .time_limit = Seconds(30)});
}

HttpReply GitHubApi::call(const std::string& method, const std::string& url, const std::string& json) {
  while (true) {
    HttpReply reply = call_once(method, url, json);
    if (!wait_to_retry(reply)) return reply;
  }
}

std::string GitHubApi::remedy(const HttpReply& reply) const {
  switch (reply.status) {
    case 401:
      return fmt::format("GITHUB_TOKEN is wrong or has expired, so set a valid one that has `{}`",
                         permission_);
    case 403:
      return fmt::format(
          "give the job `permissions: {{{}}}`; a job started by a fork or by Dependabot has a "
          "read-only token whatever it asks for",
          quotable(missing_permission(reply, permission_), target_.token));
    case 410:
      return "if the repository has Issues turned off, turn them on in its settings";
    case 422:
      return "check the value that it names";
    case 404:
      return "check the number, GITHUB_REPOSITORY and GITHUB_API_URL, and that the token can see the "
             "repository";
    default:
      return "check that GITHUB_API_URL is GitHub's REST API";
  }
}

JsonValue GitHubApi::expect(const HttpReply& reply, long status) const {
  if (reply.status == status) return parse_body(reply);
  const std::string words = quotable(explanation(reply), target_.token);
  throw EnvironmentError(fmt::format("could not {} of {}: GitHub answered with {}{}; {}", task_,
                                     target_.repository, reply.describe(),
                                     words.empty() ? "" : " (" + words + ")", remedy(reply)));
}

void GitHubApi::list(const std::string& url, const std::function<void(const JsonValue&)>& visit) {
  std::optional<std::string> page = url + (url.find('?') == std::string::npos ? "?" : "&") + "per_page=100";
  for (int count = 0; page; ++count) {
    if (count == kMostPages || Origin::of(*page) != Origin::of(target_.api_url)) {
      throw EnvironmentError(fmt::format("could not {}: GitHub's list {}; check GITHUB_API_URL", task_,
                                         count == kMostPages ? "has no end" : "goes on at another origin"));
    }
    const HttpReply reply = call("GET", *page);
    for (const JsonValue& item : expect(reply, 200).items()) visit(item);
    page = next_page_url(reply.header("link"));
  }
}

const std::string& GitHubApi::login() {
  if (login_.empty()) login_ = ask_login();
  return login_;
}

bool GitHubApi::is_own(const JsonValue& item) {
  const std::optional<JsonValue> author = item.find("user");
  return author && author->text_at("login") == login();
}

std::vector<OwnComment> GitHubApi::own_comments(const std::string& url, const std::string& body) {
  const std::string marker = body.substr(0, body.find('\n'));
  std::vector<OwnComment> comments;
  list(url, [&](const JsonValue& comment) {
    if (!comment.text_at("body").starts_with(marker) || !is_own(comment)) return;
    const std::string path = fmt::format("/issues/comments/{}", comment.at("id").integer());
    comments.push_back({repository_url(path), comment.text_at("body")});
  });
  return comments;
}

std::string GitHubApi::ask_login() {
  const HttpReply user = call("GET", target_.api_url + "/user");
  if (user.status != 403 && user.status != 404) return expect(user, 200).at("login").text();
  // An App's token, which GITHUB_TOKEN is too, learns its name only from GraphQL.
  const HttpReply reply = call("POST", graphql_url(target_.api_url), R"({"query": "{ viewer { login } }"})");
  const std::optional<JsonValue> data = reply.ok() ? parse_body(reply).find("data") : std::nullopt;
  const std::optional<JsonValue> viewer = data ? data->find("viewer") : std::nullopt;
  const std::string name = viewer ? viewer->at("login").text() : "github-actions";
  return name.ends_with(kBotSuffix) ? name : name + std::string(kBotSuffix);
}

}  // namespace pawl::notify
