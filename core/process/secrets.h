// Which variables hold secrets, and how their values are kept out of what pawl writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/results/run.h"

namespace pawl {

// Whether a variable holds a token, a password, a key, a webhook or a database's address.
[[nodiscard]] bool is_secret(std::string_view name, std::string_view value);

// Puts "***" in place of the secrets of an environment, and of the password of any URL.
class SecretMask {
 public:
  explicit SecretMask(const TextMap& environment);
  // The mask of pawl's own environment.
  [[nodiscard]] static const SecretMask& own();

  // Masks a message or a program's output.
  [[nodiscard]] std::string text(std::string text) const;
  // Masks a name, such as that of a case. A secret that is a plain word, such as "postgres", stays, because
  // masking it would rename every series that has the word.
  [[nodiscard]] std::string name(std::string name) const;

  [[nodiscard]] CaseId id(const CaseId& id) const;
  void apply(Run& run) const;

 private:
  void add(const std::string& secret);

  std::vector<std::string> secrets_;  // The longest comes first, as it may hold a shorter one.
};

[[nodiscard]] inline std::string masked(std::string text) { return SecretMask::own().text(std::move(text)); }

}  // namespace pawl
