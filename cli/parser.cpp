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

InputError missing_value(const Flag& flag) {
  return {flag.name, fmt::format("it needs a value; write {} {}", flag.name, flag.placeholder)};
}

void store_values(const Flag::Target& target, const std::vector<std::string>& values) {
  if (const auto* text = std::get_if<std::string*>(&target)) **text = values.back();
  if (const auto* given = std::get_if<Given*>(&target)) **given = values.back();
  if (const auto* list = std::get_if<std::vector<std::string>*>(&target)) **list = values;
}

// CLI11 takes the next word for a flag's value, whatever that word is. So `words` are consulted to refuse
// `--out --no-store` and `--out= pr`, and to let `--reason=--x` pass.
void declare(CLI::App& app, const Flag& flag, const std::vector<std::string>& words) {
  if (flag.is_switch()) {
    app.add_flag(flag.name, *std::get<bool*>(flag.target), flag.help)->disable_flag_override();
    return;
  }
  const CLI::callback_t fill = [&flag](const CLI::results_t& values) {
    store_values(flag.target, values);
    return true;
  };
  CLI::Option* option = app.add_option(flag.name, fill, flag.help);
  option->type_name(flag.placeholder)->required(flag.need == Need::required);
  if (flag.is_positional()) {
    if (flag.is_list()) option->expected(1, -1)->allow_extra_args();
    return;
  }
  if (contains(words, flag.name + "="))
    throw InputError(flag.name, "its value is empty; give one, or leave the flag out");
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!flag.needs_value()) {
    option->expected(0, 1);
    return;
  }
  option->each([&flag, &words](const std::string& value) {
    if (value.empty() || (is_flag(value) && contains(words, value))) throw missing_value(flag);
  });
}

// Adds a remedy to CLI11's refusal. `unused` holds the words that CLI11 had no place for.
InputError usage_error(const Subcommand& command, const std::vector<std::string>& words,
                       const std::vector<std::string>& unused, const std::string& refusal) {
  std::vector<std::string> names{"--help"};
  for (const Flag& flag : command.flags) {
    if (flag.is_positional()) continue;
    if (flag.needs_value() && !words.empty() && words.back() == flag.name) return missing_value(flag);
    names.push_back(flag.name);
  }
  const std::string place = "pawl " + command.name;
  const auto unknown = std::find_if(unused.begin(), unused.end(), is_flag);
  if (unknown == unused.end() || *unknown == "--")
    return {place, fmt::format("{}\nExample: {}", refusal, command.example)};
  const std::string name = unknown->substr(0, unknown->find('='));
  return {place, unknown_word("flag", name, {nearest_spelling(name, names).value_or("")})};
}

// Each command is an App of its own. As a subcommand of CLI11 2.1, it would lose the word `++`, and the
// words after `--` once each of its positional arguments has a value.
ExitStatus parse_and_run(const Subcommand& command, const std::vector<std::string>& words) {
  CLI::App app(command.summary, "pawl " + command.name);
  app.footer("Example:\n  " + command.example);
  for (const Flag& flag : command.flags) declare(app, flag, words);
  try {
    std::vector<std::string> last_first(words.rbegin(), words.rend());
    app.parse(last_first);
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return ExitStatus::passed;
  } catch (const CLI::ParseError& error) {
    throw usage_error(command, words, app.remaining(), error.what());
  }
  return command.run();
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
    if (command.name == name) return parse_and_run(command, {words.begin() + 1, words.end()});
    names.push_back(command.name);
  }
  if (!is_flag(name)) throw InputError(unknown_word("command", name, names));
  throw InputError(fmt::format("unknown flag '{}'; {}", name,
                               suggestion_or(name, {"--help", "--version"}, "flags go after the command")));
}

}  // namespace pawl::cli
