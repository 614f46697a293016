// Where notices go: the `receivers` of pawl.yml, as docs/alerts.md describes them.
#pragma once

#include <string>
#include <vector>

#include "core/text/did_you_mean.h"

namespace pawl {

class YamlValue;

enum class ReceiverType { github, slack, webhook, mail };
inline constexpr EnumWords<ReceiverType, 4> kReceiverTypeWords{"receiver type",
                                                               {"github", "slack", "webhook", "mail"}};

// A receiver holds no secret, and names no host: both come from the environment.
struct Receiver {
  // The name is unique, and by default the type's word. Rules refer to it, and deliveries are remembered
  // under it.
  std::string name;
  ReceiverType type = ReceiverType::github;
  std::string url_variable;         // Slack, webhook and mail.
  std::vector<std::string> labels;  // GitHub.
  std::vector<std::string> assignees;
  std::string from;  // Mail.
  std::vector<std::string> to;
  std::string ca_file;
  std::string place;
};

// Reads the entries of `receivers` in the file `source_name`. Throws InputError.
[[nodiscard]] std::vector<Receiver> read_receivers(const std::vector<YamlValue>& entries,
                                                   const std::string& source_name);

// Throws InputError at `place`, with the names that there are.
[[nodiscard]] const Receiver& receiver_named(const std::vector<Receiver>& receivers, const std::string& name,
                                             const std::string& place);

}  // namespace pawl
