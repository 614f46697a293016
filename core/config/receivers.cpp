#include "core/config/receivers.h"

#include <fmt/core.h>
#include <algorithm>
#include <filesystem>

#include "core/text/text.h"
#include "core/text/yaml.h"

namespace pawl {
namespace {

constexpr std::size_t kLongestAddress = 254;

bool is_word(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [&](char byte) {
    return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           punctuation.find(byte) != std::string_view::npos;
  });
}

// A change to pawl.yml must not be able to use another secret, so the variable must start with the type's
// prefix. Children never inherit such variables. The value is not quoted, as it may be the URL itself.
std::string url_variable(const YamlValue& entry, const std::string& prefix) {
  std::string name = entry.text_at("url_variable").value_or(prefix + "_URL");
  if (!is_word(name, "_") || !name.starts_with(prefix + "_") || !name.ends_with("_URL")) {
    entry.find("url_variable")
        ->fail(fmt::format("'url_variable' names the environment variable that holds the URL; "
                           "call it {0}_URL, or like {0}_TEAM_URL",
                           prefix));
  }
  return name;
}

std::string mail_address(const YamlValue& value) {
  std::string address = trim(value.text());
  const std::vector<std::string> parts = split(address, '@');
  if (parts.size() != 2 || !is_word(parts[0], ".!#$%&'*+-/=^_`{|}~") || !is_word(parts[1], ".-") ||
      address.size() > kLongestAddress) {
    value.fail(
        fmt::format("'{}' is not a mail address; write one, bare, as name@example.org, and several as a list",
                    printable(address)));
  }
  return address;
}

void read_mail(const YamlValue& entry, const std::string& source_name, Receiver& receiver) {
  const std::optional<YamlValue> from = entry.find("from");
  for (const YamlValue& item : entry.items_at("to")) add_once(receiver.to, mail_address(item));
  if (!from || receiver.to.empty()) entry.fail("mail needs a sender and a recipient; add 'from' and 'to'");
  receiver.from = mail_address(*from);
  if (const std::optional<std::string> file = entry.text_at("ca_file"))
    receiver.ca_file = std::filesystem::path(source_name).parent_path() / *file;
}

Receiver read_receiver(const YamlValue& entry, const std::string& source_name) {
  const auto type = entry.is_map() ? entry.word_at("type", kReceiverTypeWords) : std::nullopt;
  if (!type) entry.fail("start each entry of 'receivers' with 'type: ' and github, slack, webhook or mail");
  if (entry.find("url")) {
    entry.fail(
        "a receiver's URL is a secret, so it does not belong in this file; remove 'url', and set "
        "PAWL_SLACK_URL, PAWL_WEBHOOK_URL or PAWL_SMTP_URL");
  }
  Receiver receiver{.name = entry.text_at("name").value_or(kReceiverTypeWords.name(*type)),
                    .type = *type,
                    .place = entry.place()};
  if (!is_word(receiver.name, "-_."))
    entry.fail("a receiver's name has only letters, digits, '-', '_' and '.'");
  switch (*type) {
    case ReceiverType::github:
      entry.allow_keys({"type", "name", "labels", "assignees"});
      for (const YamlValue& label : entry.items_at("labels")) add_once(receiver.labels, label.text());
      for (const YamlValue& login : entry.items_at("assignees"))
        add_once(receiver.assignees, login.text().substr(login.text().starts_with('@') ? 1 : 0));
      break;
    case ReceiverType::slack:
    case ReceiverType::webhook:
      entry.allow_keys({"type", "name", "url_variable"});
      receiver.url_variable =
          url_variable(entry, *type == ReceiverType::slack ? "PAWL_SLACK" : "PAWL_WEBHOOK");
      break;
    case ReceiverType::mail:
      entry.allow_keys({"type", "name", "url_variable", "from", "to", "ca_file"});
      receiver.url_variable = url_variable(entry, "PAWL_SMTP");
      read_mail(entry, source_name, receiver);
      break;
  }
  return receiver;
}

}  // namespace

std::vector<Receiver> read_receivers(const std::vector<YamlValue>& entries, const std::string& source_name) {
  std::vector<Receiver> receivers;
  for (const YamlValue& entry : entries) {
    Receiver receiver = read_receiver(entry, source_name);
    for (const Receiver& earlier : receivers) {
      if (lower(earlier.name) != lower(receiver.name)) continue;
      entry.fail(fmt::format("the receiver at {} is called '{}' too; give each its own 'name'", earlier.place,
                             earlier.name));
    }
    receivers.push_back(std::move(receiver));
  }
  return receivers;
}

const Receiver& receiver_named(const std::vector<Receiver>& receivers, const std::string& name,
                               const std::string& place) {
  if (receivers.empty()) {
    throw InputError(place, fmt::format("there is no receiver '{}'; add it under 'receivers:' in pawl.yml",
                                        printable(name)));
  }
  std::vector<std::string> names;
  names.reserve(receivers.size());
  for (const Receiver& receiver : receivers) names.push_back(receiver.name);
  return receivers[choose_word("receiver", name, names, place)];
}

}  // namespace pawl
