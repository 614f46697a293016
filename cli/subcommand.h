// What a command declares, and what it is given.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"

namespace pawl::cli {

enum class Takes { nothing, value, values, optional_value };

// "--name" is a flag; a bare name is positional.
struct Option {
  std::string name;
  Takes takes;
  std::string placeholder;
  std::string help;
  bool required = false;
};

using Options = std::vector<Option>;

[[nodiscard]] inline Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> given) : given_(std::move(given)) {}

  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] std::vector<std::string> values(const std::string& name) const {
    return has(name) ? given_.at(name) : std::vector<std::string>{};
  }
  // The last one given.
  [[nodiscard]] std::optional<std::string> value(const std::string& name) const {
    const std::vector<std::string> all = values(name);
    return all.empty() ? std::nullopt : std::optional(all.back());
  }
  [[nodiscard]] const std::string& required(const std::string& name) const { return given_.at(name).back(); }

 private:
  std::map<std::string, std::vector<std::string>> given_;
};

struct Subcommand {
  std::string name;
  std::string summary;
  std::string example;
  Options options;
  ExitStatus (*run)(const Arguments&);
};

}  // namespace pawl::cli
