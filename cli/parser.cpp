#include "cli/parser.h"

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/flags/common.h"
#include "core/text/did_you_mean.h"
#include "core/text/text.h"

namespace pawl::cli {
namespace {

bool is_flag(const std::string& word) { return word.size() > 1 && word[0] == '-' && !parse_number(word); }

std::string overview(const std::vector<Subcommand>& commands) {
  std::string text =
      "pawl measures a commit, keeps the result, and says whether anything got slower.\n\n"
      "Usage: pawl COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Subcommand& command : commands)
    text += fmt::format("  {:<12}{}\n", command.name, command.summary);
  return text +
         "\n`pawl COMMAND --help` describes one, and `pawl --version` gives the version.\n"
         "Exit status: 0 passed, 1 a blocking regression or a failed benchmark, 2 bad input, 3 the "
         "environment failed, 4 undecided.\n";
}

// Refuses an unknown flag with the nearest known one, and settles what CLI11 would have to guess.
void prepare_flags(const Subcommand& command, std::vector<std::string>& words) {
  std::vector<std::string> flags{"--help"};
  for (const Option& option : command.options) {
    if (is_flag(option.name)) flags.push_back(option.name);
  }
  for (std::size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    std::string& word = words[i];
    if (!is_flag(word) || word == "-h") continue;
    const std::size_t name_end = std::min(word.find('='), word.size());
    // PyTorch's scripts take their flags with underscores too.
    std::replace(word.begin(), word.begin() + name_end, '_', '-');
    const std::string name = word.substr(0, name_end);
    if (!contains(flags, name)) {
      throw InputError("pawl " + command.name,
                       unknown_word("flag", name, {nearest_spelling(name, flags).value_or("")}));
    }
    const auto option = std::find_if(command.options.begin(), command.options.end(),
                                     [&](const Option& known) { return known.name == name; });
    if (option == command.options.end() || option->takes == Takes::nothing) continue;
    if (name_end + 1 == word.size())
      throw InputError(name, "its value is empty; give one, or leave the flag out");
    if (name_end < word.size()) continue;
    const std::string next = i + 1 < words.size() ? words[i + 1] : "";
    if (option->takes != Takes::optional_value) {
      if (next.empty() || is_flag(next))
        throw InputError(name, fmt::format("it needs a value; write {} {}", name, option->placeholder));
      ++i;
    } else if (is_flag(next) || next.find_first_of("./") == std::string::npos) {
      // Such a value is a file, and what follows is a suite or a benchmark.
      word += "=" + option->placeholder;
    }
  }
}

void declare(CLI::App& app, const Option& option) {
  if (option.takes == Takes::nothing) {
    app.add_flag(option.name)->description(option.help)->disable_flag_override();
    return;
  }
  CLI::Option* declared = app.add_option(option.name)->description(option.help)->required(option.required);
  declared->type_name(option.takes == Takes::optional_value ? "[FILE]" : option.placeholder);
  if (is_flag(option.name)) {
    declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  } else if (option.takes == Takes::values) {
    declared->expected(1, -1)->allow_extra_args();
  }
}

ExitStatus run(const Subcommand& command, std::vector<std::string> words) {
  prepare_flags(command, words);
  CLI::App app(command.summary, "pawl " + command.name);
  app.footer("Example:\n  " + command.example);
  for (const Option& option : command.options) declare(app, option);
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return ExitStatus::passed;
  } catch (const CLI::ParseError& error) {
    throw InputError("pawl " + command.name, fmt::format("{}\nExample: {}", error.what(), command.example));
  }
  std::map<std::string, std::vector<std::string>> given;
  for (const Option& option : command.options) {
    const CLI::Option* parsed = app.get_option(option.name);
    if (parsed->count() > 0) given[option.name] = parsed->results();
  }
  return command.run(Arguments(std::move(given)));
}

}  // namespace

ExitStatus dispatch(const std::vector<Subcommand>& commands, std::vector<std::string> words) {
  if (words.empty()) throw InputError("name a command\n" + overview(commands));
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string name = words.front();
  if (name == "--version" || contains({"--help", "-h", "help"}, name)) {
    print(name == "--version" ? "pawl " PAWL_VERSION "\n" : overview(commands));
    return ExitStatus::passed;
  }
  std::vector<std::string> names;
  for (const Subcommand& command : commands) {
    if (command.name == name) return run(command, {words.begin() + 1, words.end()});
    names.push_back(command.name);
  }
  if (!is_flag(name)) throw InputError(unknown_word("command", name, names));
  throw InputError(fmt::format("unknown flag '{}'; {}", name,
                               suggestion_or(name, {"--help", "--version"}, "flags go after the command")));
}

}  // namespace pawl::cli
