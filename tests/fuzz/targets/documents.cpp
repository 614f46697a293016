// JSON itself, and the documents that pass between jobs: verdicts, plans, alerts, events and dumps.
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/sanitize_output.h"
#include "core/io/files.h"
#include "core/results/shard_plan.h"
#include "core/text/text.h"
#include "flows/github/event.h"
#include "regress/notify/github/api.h"
#include "regress/notify/github/issue_text.h"
#include "regress/report/alert_file.h"
#include "regress/report/comment.h"
#include "regress/report/verdict_file.h"
#include "regress/report/verdict_report.h"
#include "regress/store/admin/dump_file.h"
#include "tests/fuzz/round_trips.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {
namespace {

using nlohmann::json;

void require_same(const JsonValue& own, const json& peer) {
  if (peer.is_object()) {
    require(own.is_object() && own.members().size() == peer.size(), "an object has the library's size");
    for (const auto& [key, value] : own.members()) {
      require(peer.contains(key) && own.has(key), "an object has the library's keys");
      require_same(value, peer.at(key));
    }
  } else if (peer.is_array()) {
    require(own.is_array() && own.items().size() == peer.size(), "a list has the library's size");
    std::size_t index = 0;
    for (const JsonValue& item : own.items()) require_same(item, peer[index++]);
  } else if (peer.is_string()) {
    require(own.is_text() && own.text() == peer.get<std::string>(), "a string is the library's");
  } else if (peer.is_number()) {
    require(!own.is_text() && own.number() == peer.get<double>(), "a number is the library's");
  } else {
    require(peer.is_null() ? own.is_null() : own.boolean() == peer.get<bool>(), "a word is the library's");
  }
}

JsonValue last_leaf(const JsonValue& value) {
  if (value.is_object() && !value.members().empty()) return last_leaf(value.members().back().second);
  return value.is_array() && !value.items().empty() ? last_leaf(value.items().back()) : value;
}

bool may_be_lenient(const std::string& text) {
  std::string packed = lower(text);
  std::erase_if(packed, [](char letter) { return std::string_view(" \t\r\n").find(letter) != npos; });
  return packed.find(",]") != npos || packed.find(",}") != npos || packed.find("nan") != npos ||
         packed.find("inf") != npos;
}

// nlohmann/json is the reference, except where pawl differs on purpose. The library stops at a NUL.
void read_json(const std::string& bytes) {
  const json peer = json::parse(bytes, nullptr, false);
  const bool is_standard = !peer.is_discarded() && bytes.find('\0') == npos;
  std::optional<JsonValue> own;
  try {
    own = JsonValue::parse(bytes, kInput);
  } catch (const InputError& error) {
    const std::string_view refusal = error.what();
    const bool is_on_purpose = refusal.find("the key ") != npos || refusal.find("nested more") != npos;
    require(!is_standard || is_on_purpose, "standard JSON is read");
    throw;
  }
  require(!peer.is_discarded() || may_be_lenient(bytes), "what is not JSON is refused");
  if (is_standard) read_back(bytes, [&](const std::string& /*text*/) { require_same(*own, peer); });
  if (is_standard && bytes.front() == '{')
    require(json::parse(cli::safe_for_standard_output(bytes, true)) == peer, "escaped JSON means the same");
  require(last_leaf(*own).place().starts_with(kInput), "a value has a place");
}

void read_verdict(const std::string& bytes) {
  const judge::Verdict verdict = report::read_verdict_file(JsonValue::parse(decode_text(bytes), kInput));
  require_round_trip(verdict);
  const std::string comment = report::comment_body(verdict);
  require(comment.size() <= report::kCommentBytes && comment == valid_utf8(comment),
          "GitHub would take the comment");
  static_cast<void>(report::commit_of_comment(comment));
  for (const Format format : {Format::table, Format::csv})
    require(!report::render_verdict(verdict, format).empty(), "a verdict can be shown");
}

void read_plan(const std::string& bytes) {
  const auto read = [](const std::string& text) { return read_plan_file(JsonValue::parse(text, kInput)); };
  const std::string written = plan_file_text(read(decode_text(bytes)));
  require_equal(plan_file_text(read_back(written, read)), written, "a plan reads back the same");
}

void read_alert(const std::string& bytes) {
  const auto read = [](const std::string& text) { return report::parse_alert(text, kInput); };
  const std::string written = report::alert_text(read(bytes));
  require_equal(report::alert_text(read_back(written, read)), written, "an alert reads back the same");
}

void read_issue(const std::string& body) {
  static_cast<void>(report::commit_of_comment(body));
  notify::AlertIssue issue;
  if (notify::alert_of(body).empty() || !notify::read_hidden_line(body, issue))
    throw InputError(kInput, "no alert's issue");
  notify::AlertIssue again;
  require(notify::read_hidden_line(
              notify::issue_body({.alert = "a", .event = issue.event, .json = issue.json}), again),
          "a hidden line reads back");
  require_equal(again.json, issue.json, "a hidden line reads back the same");
}

// Reads all the rows of a dump.
std::string rows_of_dump(std::string_view bytes) {
  const auto source = [&](char* buffer, std::size_t size) {
    const std::size_t count = bytes.copy(buffer, size);
    bytes.remove_prefix(count);
    return count;
  };
  store::DumpReader reader(source, kInput);
  std::string rows;
  for (std::size_t table = 0; table < reader.header().tables.size(); ++table) {
    for (std::string_view piece = reader.next(); !piece.empty(); piece = reader.next()) rows += piece;
  }
  reader.finish();
  return rows;
}

void read_dump(const std::string& bytes) { static_cast<void>(rows_of_dump(bytes)); }

// The header is read by itself, because no changed header of a whole dump would pass its checksum.
void read_dump_header(const std::string& bytes) {
  const auto read = [](const std::string& text) { return store::parse_dump_header(text, kInput); };
  const store::DumpHeader header = read(bytes);
  require(read_back(store::dump_header_text(header), read) == header, "a dump's header reads back the same");
  std::string dump;
  std::string rows;
  store::DumpWriter writer([&](std::string_view piece) { dump += piece; }, header);
  for (const store::TableLayout& table : header.tables) {
    writer.add(table.name);
    writer.end_table();
    rows += table.name;
  }
  require_equal(read_back(dump, rows_of_dump), rows, "a dump's rows read back the same");
}

// The first line is the event's name.
void read_event(const std::string& bytes) {
  const auto [name, payload] = two_parts(bytes);
  const TemporaryFolder folder;
  std::ofstream(folder.path() / kInput) << payload;
  setenv("GITHUB_EVENT_NAME", name.c_str(), 1);
  setenv("GITHUB_EVENT_PATH", (folder.path() / kInput).c_str(), 1);
  try {
    flows::GitHubEvent event = flows::read_github_event();
    flows::read_tag_as_pull_request(event, "benchmark");
    require(!event.pull_request || event.pull_request->number > 0, "a pull request has a number");
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()).substr(folder.path().string().size() + 1));
  }
}

// The first line is the header of accepted permissions, and the rest the body. Nothing is sent.
void read_refusal(const std::string& bytes) {
  constexpr const char* kToken = "the-token";
  const auto [permissions, body] = two_parts(bytes);
  const notify::GitHubApi api({"http://127.0.0.1", "owner/name", kToken}, "comment", "issues: write");
  notify::HttpReply reply{.status = 403, .headers = {{"x-accepted-github-permissions", permissions}}};
  reply.body = body;
  std::string error;
  try {
    static_cast<void>(api.expect(reply, 200));
  } catch (const EnvironmentError& refusal) {
    error = refusal.what();
  }
  require(!error.empty() && error == printable(error), "a refusal is one printable line");
  require(error.find(kToken) == npos, "a refusal does not show the token");
}

}  // namespace

Parsers documents_parsers() {
  return {{'j', read_json},  {'v', read_verdict},     {'p', read_plan},
          {'a', read_alert}, {'i', read_issue},       {'g', read_event},
          {'d', read_dump},  {'h', read_dump_header}, {'r', read_refusal}};
}

}  // namespace pawl::fuzz
