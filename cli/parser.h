// Parses a command line into the structs that the commands bind their flags to. Only parser.cpp includes
// CLI11, because it is slow to compile.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/error.h"

namespace pawl::cli {

// A flag's value, or nothing if the flag was not given.
using Given = std::optional<std::string>;

enum class Need { optional, required };

struct Flag {
  // A bool is a switch, a vector collects every value, and the others keep the last value.
  using Target = std::variant<bool*, std::string*, Given*, std::vector<std::string>*>;

  std::string name;  // "--name", or a bare name for a positional argument.
  Target target;
  // The value's name in the help. A value in brackets, as in "[FILE]", may be left out and is then empty.
  std::string placeholder;
  std::string help;
  Need need = Need::optional;

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }
  [[nodiscard]] bool is_switch() const { return std::holds_alternative<bool*>(target); }
  [[nodiscard]] bool needs_value() const { return !is_switch() && !placeholder.starts_with('['); }
  [[nodiscard]] bool is_list() const { return std::holds_alternative<std::vector<std::string>*>(target); }
};

using Flags = std::vector<Flag>;

[[nodiscard]] inline Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Subcommand {
  std::string name;
  std::string summary;
  std::string example;
  Flags flags;
  // This function owns the targets of the flags, and is called once they are filled.
  std::function<ExitStatus()> run;
};

// Runs the command that `words` name, or prints help. Throws InputError for bad usage.
ExitStatus dispatch(const std::vector<Subcommand>& commands, std::vector<std::string> words);

}  // namespace pawl::cli
