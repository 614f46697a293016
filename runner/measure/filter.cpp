#include "runner/measure/filter.h"

#include <cctype>
#include <set>

#include "core/text/text.h"

namespace pawl::runner {
namespace {

struct Placeholder {
  std::string_view text;
  const char* variable;
};
constexpr Placeholder kFilter{"{filter}", "PAWL_FILTER"};
constexpr Placeholder kOutput{"{output}", "PAWL_OUTPUT"};
// std::regex, which Google Benchmark uses, refuses a much longer filter or overflows its stack.
constexpr std::size_t kLongestFilter = 8192;

// Replaces the placeholder by its variable, quoted to suit the quotes around it. "${filter}" is the script's
// own variable, and stays.
std::string with_variable(std::string_view script, const Placeholder& placeholder) {
  std::string result;
  char quote = '\0';
  for (std::size_t at = 0; at < script.size(); ++at) {
    if (script.substr(at).starts_with(placeholder.text) && !result.ends_with('$')) {
      result += replaced(quote == '"'    ? "${V}"
                         : quote == '\'' ? "'\"$V\"'"
                                         : "\"$V\"",
                         "V", placeholder.variable);
      at += placeholder.text.size() - 1;
      continue;
    }
    const char letter = script[at];
    result += letter;
    const bool starts_word = at == 0 || std::isspace(static_cast<unsigned char>(script[at - 1])) != 0;
    if (letter == '\\' && quote != '\'') {
      result += script.substr(++at, 1);
    } else if (letter == '#' && quote == '\0' && starts_word) {
      // An apostrophe in a shell comment opens no quote.
      while (at + 1 < script.size() && script[at + 1] != '\n') result += script[++at];
    } else if (letter == quote) {
      quote = '\0';
    } else if (quote == '\0' && (letter == '"' || letter == '\'')) {
      quote = letter;
    }
  }
  return result;
}

// Tools differ in what a backslash escapes and in whether "." is a byte, so a wildcard stands for each
// character that is not plain.
std::string pattern_for(std::string_view text) {
  std::string pattern;
  for (const unsigned char letter : text) {
    if (letter >= 0x80) {
      if (!pattern.ends_with(".+")) pattern += ".+";
    } else {
      const bool is_plain = std::isalnum(letter) != 0 || letter == '_' || letter == '/' || letter == '-';
      pattern += is_plain ? static_cast<char>(letter) : '.';
    }
  }
  return pattern;
}

// Parts such as "/n:8" and "/n=8" follow the name in an order that `params` does not keep, so each place
// accepts any of them.
std::string pattern_for(const TextMap& params) {
  static const std::set<std::string> need_not_follow{
      "procs",    "occurrence",      "threads",    "timer",   "benchmark_threads",
      "min_time", "min_warmup_time", "iterations", "repeats", "benchmark_timer"};
  std::vector<std::string> parts;
  std::size_t following = 0;
  for (const auto& [key, value] : params) {
    if (key == "pkg" || key == "go_pkg") continue;
    parts.push_back(pattern_for(key) + "." + pattern_for(value));
    if (!need_not_follow.contains(key)) ++following;
  }
  return join(std::vector<std::string>(following, "/(" + join(parts, "|") + ")"), "");
}

bool has_placeholder(const Command& command, const Placeholder& placeholder) {
  return with_variable(command.arguments.back(), placeholder).find(placeholder.variable) != npos;
}

Command filled(Command command, const Placeholder& placeholder, const std::string& value) {
  if (!has_placeholder(command, placeholder)) return command;
  command.arguments.back() = with_variable(command.arguments.back(), placeholder);
  command.environment[placeholder.variable] = value;
  return command;
}

}  // namespace

bool takes_filter(const Command& command) { return has_placeholder(command, kFilter); }

Command with_filter(Command command, const std::string& filter) {
  return filled(std::move(command), kFilter, filter);
}

Command with_output(Command command, const fs::path& file) {
  return filled(std::move(command), kOutput, file);
}

std::string filter_for_globs(const std::vector<std::string>& globs) {
  std::set<std::string> choices;
  for (const std::string& glob : globs) {
    // What follows a wildcard may be a parameter, which the tool writes in its own way.
    const std::string start = glob.substr(0, glob.find_first_of("*?["));
    if (start.empty()) return kEveryCase;
    choices.insert("^" + pattern_for(start) + (start == glob || glob[start.size()] == '[' ? "(/|$)" : ""));
  }
  const std::string filter = join({choices.begin(), choices.end()}, "|");
  return filter.empty() || filter.size() > kLongestFilter ? kEveryCase : filter;
}

std::string filter_for(const std::vector<CaseId>& cases, FilterWidth width) {
  if (cases.empty() || width == FilterWidth::everything) return kEveryCase;
  // Go splits at each "|" and "/" outside brackets, and matches each level of a name alone.
  std::set<std::string> choices;
  for (const CaseId& id : cases) {
    choices.insert("^" + pattern_for(id.name) + (width == FilterWidth::params ? pattern_for(id.params) : "") +
                   "(/|$)");
  }
  std::string filter = join({choices.begin(), choices.end()}, "|");
  if (filter.size() <= kLongestFilter) return filter;
  return width == FilterWidth::params ? filter_for(cases, FilterWidth::names) : kEveryCase;
}

}  // namespace pawl::runner
