#include "flows/setup/workflows.h"

#include <algorithm>

#include "core/text/text.h"
#include "flows/setup/quoting.h"

namespace pawl::flows::setup {
namespace {

using Values = std::map<std::string, std::string>;

// Keeps the lines that "#if NAME", "#else" and "#end" select. Conditions do not nest.
std::string select_lines(const std::string& text, const std::map<std::string, bool>& conditions) {
  constexpr std::string_view kIf = "#if ";
  std::vector<std::string> kept;
  bool keeping = true;
  for (std::string& line : split(text, '\n')) {
    if (line.starts_with(kIf)) {
      keeping = conditions.at(line.substr(kIf.size()));
    } else if (line == "#else") {
      keeping = !keeping;
    } else if (line == "#end") {
      keeping = true;
    } else if (keeping) {
      kept.push_back(std::move(line));
    }
  }
  return join(kept, "\n");
}

// Replaces each @NAME@ by its value. An "@" inside a value is left alone.
std::string fill_in(const std::string& text, const Values& values) {
  const std::vector<std::string> parts = split(text, '@');
  std::string filled = parts.front();
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto value = i + 1 < parts.size() ? values.find(parts[i]) : values.end();
    filled += value == values.end() ? "@" + parts[i] : value->second + parts[++i];
  }
  return filled;
}

// Escapes a name for a workflow's `branches` and `tags`, which take patterns.
std::string literal_pattern(const std::string& name) {
  constexpr std::string_view kSpecial = "\\*?+[!";
  std::string pattern;
  for (const char letter : name) {
    if (kSpecial.find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::string item_text(const std::string& text) {
  return is_made_of(text, "_.-") ? yaml_text(text) : single_quoted(text);
}

std::string list_text(Runner labels) {
  std::transform(labels.begin(), labels.end(), labels.begin(), item_text);
  return "[" + join(labels, ", ") + "]";
}

// Returns the inputs of actions/checkout. A schedule always starts on the default branch, so another baseline
// branch must be named as `ref`.
std::string checkout_inputs(const WorkflowOptions& options) {
  std::string inputs = "persist-credentials: false";
  if (options.has_submodules) inputs += ", submodules: recursive";
  if (options.has_lfs_files) inputs += ", lfs: true";
  if (options.is_default_branch) return "{" + inputs + "}";
  const std::string ref =
      "${{ github.event_name == 'schedule' && " + single_quoted(options.branch) + " || '' }}";
  return "{" + inputs + ", ref: \"" + replaced(ref, "\"", "\\\"") + "\"}";
}

}  // namespace

bool is_hosted(const Runner& runner) {
  const std::vector<std::string> hosted{"ubuntu-latest", "ubuntu-slim", "ubuntu-??.04", "ubuntu-??.04-arm"};
  return runner.size() == 1 && any_glob_matches(hosted, runner.front());
}

std::map<std::string, std::string> workflow_files(const WorkflowOptions& options) {
  std::vector<std::string> runners;
  std::vector<std::string> machines;
  for (const Runner& runner : options.runners) {
    runners.push_back(list_text(runner));
    machines.push_back(join(runner, "+"));
  }
  const Runner& first = options.runners.front();
  const std::map<std::string, bool> conditions{
      {"matrix", options.shards > 1 || runners.size() > 1},
      {"self_hosted", !std::ranges::all_of(options.runners, is_hosted)}};
  const Values values{{"ACTION", options.action},
                      {"BRANCH_FILTER", single_quoted(literal_pattern(options.branch))},
                      {"CHECKOUT", checkout_inputs(options)},
                      {"TAG_FILTER", single_quoted(literal_pattern(options.label) + "/*")},
                      {"TAG_PREFIX", single_quoted(options.label + "/")},
                      {"LABEL", single_quoted(options.label)},
                      {"FIRST_RUNNER", first.size() == 1 ? item_text(first.front()) : runners.front()},
                      {"RUNNERS", "[" + join(runners, ", ") + "]"},
                      {"MACHINES", item_text(join(machines, ","))},
                      {"SHARDS", std::to_string(options.shards)}};
  std::map<std::string, std::string> files{
#include "workflow_templates.inc"
  };
  for (auto& [name, text] : files) text = fill_in(select_lines(text, conditions), values);
  return files;
}

}  // namespace pawl::flows::setup
