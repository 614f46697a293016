#include "flows/setup/workflows.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/io/files.h"
#include "core/text/json.h"
#include "core/text/text.h"
#include "flows/setup/quoting.h"

namespace pawl::flows::setup {
namespace {

using Values = std::map<std::string, std::string>;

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

std::string input_line(const std::string& name, const std::string& value) {
  return "\n      " + name + ": " + value;
}

std::string runners_text(const std::vector<Runner>& runners) { return single_quoted(dump_json(runners)); }

// These two return the inputs that differ from their defaults.
std::string site_inputs(const WorkflowOptions& options) {
  std::string lines;
  if (!options.is_default_branch) lines += input_line("branch", single_quoted(options.branch));
  if (options.runners != std::vector<Runner>{{kDefaultRunner}})
    lines += input_line("runners", runners_text(options.runners));
  return lines;
}

std::string measuring_inputs(const WorkflowOptions& options) {
  std::string lines = site_inputs(options);
  if (!std::ranges::all_of(options.runners, is_hosted)) lines += input_line("self-hosted", "true");
  if (options.shards > 1) lines += input_line("shards", std::to_string(options.shards));
  if (!options.gpus.empty()) lines += input_line("gpus", runners_text(options.gpus));
  if (options.has_submodules) lines += input_line("submodules", "true");
  if (options.has_lfs_files) lines += input_line("lfs", "true");
  return lines;
}

// A plan names the machines of a matrix, but the GPU jobs follow none.
std::string machines_input(const WorkflowOptions& options) {
  std::vector<Runner> all = options.runners;
  all.insert(all.end(), options.gpus.begin(), options.gpus.end());
  return options.gpus.empty() ? "" : input_line("machines", runners_text(all));
}

}  // namespace

bool is_hosted(const Runner& runner) {
  const std::vector<std::string> hosted{"ubuntu-latest", "ubuntu-slim", "ubuntu-??.04", "ubuntu-??.04-arm"};
  return runner.size() == 1 && any_glob_matches(hosted, runner.front());
}

std::map<std::string, std::string> workflow_files(const WorkflowOptions& options) {
  const std::size_t at = std::min(options.action.find('@'), options.action.size());
  const bool has_pages = options.dashboard == Dashboard::pages;
  const Values values{{"FOLDER", (fs::path(options.action.substr(0, at)) / ".github/workflows").string()},
                      {"REF", options.action.substr(at)},
                      {"BRANCH_FILTER", single_quoted(literal_pattern(options.branch))},
                      {"TAG_FILTER", single_quoted(literal_pattern(options.label) + "/*")},
                      {"LABEL", single_quoted(options.label)},
                      {"INPUTS", measuring_inputs(options)},
                      {"MACHINES", machines_input(options)},
                      {"SITE_INPUTS", site_inputs(options)},
                      {"PAGES", has_pages ? "true" : "false"},
                      {"PAGES_RIGHTS", has_pages ? ", pages: write, id-token: write" : ""}};
  std::map<std::string, std::string> files{
#include "workflow_templates.inc"
  };
  const std::string site_job = files.extract("site-job.yml").mapped();
  if (options.dashboard != Dashboard::none) files.at("pawl.yml") += site_job;
  for (auto& [name, text] : files) text = fill_in(text, values);
  return files;
}

}  // namespace pawl::flows::setup
