// `pawl completion` writes the shells' completion scripts from the table of commands.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/flags/common.h"
#include "core/text/did_you_mean.h"
#include "core/text/text.h"
#include "flows/setup/quoting.h"
#include "runner/plan/entries.h"

namespace pawl::cli {
namespace {

enum class Shell { bash, zsh, fish };
constexpr EnumWords<Shell, 3> kShellWords{"shell", {"bash", "zsh", "fish"}};

constexpr const char* kListRevisions =
    "git for-each-ref --format='%(refname:short)' refs/heads refs/tags refs/remotes 2>/dev/null";

// A flag's placeholder decides what is offered for it: "one|two" offers those words, and FILE, FOLDER, REV or
// SUITE offers what there is of that kind.
struct Offer {
  std::vector<std::string> words;
  bool files = false;
  bool folders = false;
  bool revisions = false;

  void add(const Flag& flag) {
    const auto mentions = [&](const char* kind) { return flag.placeholder.find(kind) != std::string::npos; };
    std::vector<std::string> more;
    if (mentions("|") && flag.placeholder == lower(flag.placeholder)) more = split(flag.placeholder, '|');
    if (mentions("SUITE")) more = runner::builtin_suites();
    for (const std::string& word : more) add_once(words, word);
    files = files || mentions("FILE") || mentions("SUITE");
    folders = folders || mentions("FOLDER");
    revisions = revisions || mentions("REV") || mentions("SHA") || mentions("GOOD") || mentions("BAD");
  }
};

Offer offer_for(const Flag& flag) {
  Offer offer;
  offer.add(flag);
  return offer;
}

Offer positional_offer(const Subcommand& command) {
  Offer offer;
  for (const Flag& flag : command.flags) {
    if (flag.is_positional()) offer.add(flag);
  }
  return offer;
}

Flags flags_of(const Subcommand& command) {
  Flags flags = command.flags;
  std::erase_if(flags, [](const Flag& flag) { return flag.is_positional(); });
  flags.push_back({"--help", static_cast<bool*>(nullptr), "", "Describe this command"});
  return flags;
}

std::string command_names(const std::vector<Subcommand>& commands) {
  std::string names;
  for (const Subcommand& command : commands) names += (names.empty() ? "" : " ") + command.name;
  return names;
}

std::string bash_settings(const Offer& offer) {
  return fmt::format("words='{}'{}{}{}", join(offer.words, " "), offer.files ? " files=1" : "",
                     offer.folders ? " folders=1" : "", offer.revisions ? " revisions=1" : "");
}

std::string bash_script(const std::vector<Subcommand>& commands) {
  std::string values;
  std::string rest;
  for (const Subcommand& command : commands) {
    std::vector<std::string> names;
    for (const Flag& flag : flags_of(command)) {
      names.push_back(flag.name);
      if (flag.is_switch()) continue;
      values += fmt::format("  {},{}) {} ;;\n", command.name, flag.name, bash_settings(offer_for(flag)));
    }
    rest += fmt::format("  {},*) flags='{}' {} ;;\n", command.name, join(names, " "),
                        bash_settings(positional_offer(command)));
  }
  return fmt::format(R"sh(_pawl() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} command=${{COMP_WORDS[1]}}
  local words='' flags='' files='' folders='' revisions='' candidate
  # Bash makes three words of --flag=value.
  if [[ $word == = ]]; then word=''; elif [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD-2]}}; fi
  ((COMP_CWORD > 1)) || command=''
  case $command,$previous in
  ,* | help,help) flags='--help --version' words='{}' ;;
{}{}  esac
  if [[ $word == -* ]]; then words=$flags files='' folders='' revisions=''; fi
  COMPREPLY=()
  # Not compgen -W, which would run what a branch's name holds.
  while IFS= read -r candidate; do
    if [[ -n $candidate && $candidate == "$word"* ]]; then COMPREPLY+=("$candidate"); fi
  done < <(
    printf '%s\n' "${{words// /$'\n'}}"
    [[ -z $files ]] || compgen -f -- "$word"
    [[ -z $folders ]] || compgen -d -- "$word"
    [[ -z $revisions ]] || {{ echo HEAD; {}; }}
  )
}}
complete -o filenames -F _pawl pawl
)sh",
                     command_names(commands), values, rest, kListRevisions);
}

std::string zsh_action(const Offer& offer) {
  std::vector<std::string> parts;
  if (!offer.words.empty()) parts.push_back("compadd -- " + join(offer.words, " "));
  if (offer.files) parts.emplace_back("_files");
  if (offer.folders) parts.emplace_back("_files -/");
  if (offer.revisions) parts.emplace_back("_pawl_revisions");
  return parts.empty() ? " " : "{" + join(parts, "; ") + "}";
}

std::string zsh_text(std::string text) {
  for (const char* special : {"\\", "[", "]", ":"})
    text = replaced(std::move(text), special, fmt::format("\\{}", special));
  return text;
}

std::string zsh_script(const std::vector<Subcommand>& commands) {
  std::string summaries;
  std::string cases;
  for (const Subcommand& command : commands) {
    summaries += fmt::format("    {}\n", flows::setup::shell_quoted(command.name + ":" + command.summary));
    cases += fmt::format("  {}) _arguments \\\n", command.name);
    for (const Flag& flag : flags_of(command)) {
      const bool has_value = !flag.is_switch();
      std::string rule = fmt::format("{}{}{}[{}]", flag.is_list() ? "*" : "", flag.name, has_value ? "=" : "",
                                     zsh_text(flag.help));
      if (has_value) rule += fmt::format(":{}:{}", zsh_text(flag.placeholder), zsh_action(offer_for(flag)));
      cases += fmt::format("    {} \\\n", flows::setup::shell_quoted(rule));
    }
    cases += fmt::format("    {} ;;\n",
                         flows::setup::shell_quoted("*:argument:" + zsh_action(positional_offer(command))));
  }
  return fmt::format(R"sh(#compdef pawl
_pawl_revisions() {{
  compadd -- HEAD ${{(f)"$({})"}}
}}

_pawl() {{
  local -a summaries=(
{}  )
  if ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then
    compadd -- --help --version
    return
  elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    _describe command summaries
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}

# Loaded from $fpath, or sourced.
if [[ $funcstack[1] == _pawl ]]; then _pawl "$@"; else compdef _pawl pawl; fi
)sh",
                     kListRevisions, summaries, cases);
}

std::string fish_text(const std::string& text) {
  return "'" + replaced(replaced(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_settings(const Offer& offer) {
  std::vector<std::string> words = offer.words;
  if (offer.folders) words.emplace_back("(__fish_complete_directories)");
  if (offer.revisions) words.emplace_back("HEAD (__pawl_revisions)");
  return (offer.files ? "-F" : "-f") + (words.empty() ? "" : " -a " + fish_text(join(words, " ")));
}

std::string fish_script(const std::vector<Subcommand>& commands) {
  std::string script = fmt::format(R"sh(function __pawl_revisions
    {}
end

# Whether the command is one of these; '' stands for none yet.
function __pawl_is
    set -l words (commandline -opc)
    contains -- "$words[2]" $argv
end

complete -c pawl -f
complete -c pawl -n '__pawl_is ""' -l help -d 'List the commands'
complete -c pawl -n '__pawl_is ""' -l version -d 'Print the version'
)sh",
                                   kListRevisions);
  for (const Subcommand& command : commands) {
    script += fmt::format("complete -c pawl -n '__pawl_is \"\" help' -a {} -d {}\n", command.name,
                          fish_text(command.summary));
    const std::string start = fmt::format("complete -c pawl -n '__pawl_is {}'", command.name);
    script += fmt::format("{} {}\n", start, fish_settings(positional_offer(command)));
    for (const Flag& flag : flags_of(command)) {
      script += fmt::format("{} -l {} -d {}{}\n", start, flag.name.substr(2), fish_text(flag.help),
                            flag.is_switch() ? "" : " -r " + fish_settings(offer_for(flag)));
    }
  }
  return script;
}

std::string completion_script(Shell shell, const std::vector<Subcommand>& commands) {
  if (shell == Shell::bash) return bash_script(commands);
  return shell == Shell::zsh ? zsh_script(commands) : fish_script(commands);
}

}  // namespace

Subcommand completion_command() {
  const auto shell = std::make_shared<std::string>();
  const Flags own{{"shell", shell.get(), "bash|zsh|fish", "The shell that will read it", Need::required}};
  const auto handle = [shell] {
    print(completion_script(kShellWords.parse(*shell, "pawl completion"), all_commands()));
    return ExitStatus::passed;
  };
  return {"completion", "Print a script that completes pawl's commands and flags",
          "source <(pawl completion bash)", own, handle};
}

}  // namespace pawl::cli
