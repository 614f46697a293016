#include "runner/plan/entries.h"

#include <fmt/core.h>
#include <algorithm>
#include <iterator>
#include <utility>

#include "core/text/text.h"
#include "runner/python/prefix.h"
#include "runner/torchao/model_file.h"

namespace pawl::runner {
namespace {

fs::path builtin_suite_folder() { return program_folder().parent_path() / "share/pawl/suites"; }

bool is_yaml(const fs::path& file) {
  const std::string extension = lower(file.extension().string());
  return extension == ".yml" || extension == ".yaml";
}

std::vector<std::string> yaml_neighbours_of(const fs::path& file, const fs::path& root) {
  std::vector<std::string> files = sibling_files(file, root);
  std::erase_if(files, [](const std::string& name) { return !is_yaml(name); });
  return files;
}

// A path with spaces needs no quotes; anything else is words, which quotes hold together.
std::vector<std::string> words_of(const BenchmarkEntry& entry, const fs::path& root) {
  std::error_code too_long;
  if (fs::exists(root / entry.worker, too_long)) return {entry.worker};
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (const char letter : entry.worker) {
    if (quote == 0 && std::string_view(" \t\n").find(letter) != npos) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0 || words.empty()) return {entry.worker};
  return words;
}

// Finds the script or `-m` after the interpreter's own options. Returns the end if there is neither.
std::vector<std::string>::iterator target_in(std::vector<std::string>& words) {
  auto word = words.begin() + 1;
  for (; word != words.end() && word->starts_with('-') && !word->starts_with("-m"); ++word) {
    if (*word == "-c") return words.end();
    if ((*word == "-X" || *word == "-W") && word + 1 != words.end()) ++word;
  }
  return word;
}

// Returns whether the first word is a program such as `python` or `uv`, and not a file of the checkout.
bool is_on_path(const std::vector<std::string>& words, const fs::path& root) {
  return words.size() > 1 && words[0].find('/') == npos && !words[0].ends_with(".py") &&
         !fs::is_regular_file(root / words[0]);
}

Command in_prefix(std::vector<std::string> words, const fs::path& root, const TextMap& environment) {
  const PythonPrefix prefix(root);
  words[0] = prefix.resolve(words[0]);
  if (is_python(words[0]) && words[0].find('/') == npos && !find_program(words[0])) {
    throw EnvironmentError(fmt::format(
        "these benchmarks need {}, which is not on the PATH; install Python 3.10 or later", words[0]));
  }
  Command command{.arguments = std::move(words), .folder = root, .environment = prefix.activate(environment)};
  add_sdk_to_python_path(command);
  return command;
}

}  // namespace

std::vector<std::string> builtin_suites() {
  std::vector<std::string> names = yaml_neighbours_of({}, builtin_suite_folder());
  std::ranges::transform(names, names.begin(), suite_name);
  return names;
}

fs::path builtin_worker() { return program_folder() / "pawl-benchmarks"; }

bool is_builtin(const BenchmarkEntry& entry) {
  return entry.worker.empty() || fs::path(entry.worker).filename() == builtin_worker().filename();
}

Command torch_worker(const fs::path& root, const TextMap& environment) {
  return in_prefix({"python3", "-m", "pawl", "-m", "pawl_benchmarks"}, root, environment);
}

std::string worker_file(const BenchmarkEntry& entry, const fs::path& root) {
  if (entry.worker.empty() || entry.harness == Harness::pytest || entry.harness == Harness::go) return {};
  std::vector<std::string> words = words_of(entry, root);
  if (is_python(words[0])) {
    const auto target = target_in(words);
    if (target != words.end() && !target->starts_with("-m")) return *target;
  }
  if (!is_on_path(words, root)) return words[0];
  const auto script =
      std::ranges::find_if(words, [](const std::string& word) { return word.ends_with(".py"); });
  return script == words.end() ? "" : *script;
}

Command worker_command(const BenchmarkEntry& entry, const fs::path& root, const TextMap& environment) {
  std::vector<std::string> words = words_of(entry, root);
  if (entry.harness == Harness::go)
    return {.arguments = std::move(words), .folder = root, .environment = environment};
  if (entry.runs_python_harness()) {
    words.insert(words.begin(),
                 {"python3", "-m", "pawl._adapters." + kHarnessWords.name(entry.harness) + "_worker"});
    return in_prefix(std::move(words), root, environment);
  }
  if (words[0].ends_with(".py")) {
    words.insert(words.begin(), "python3");
  } else if (!is_on_path(words, root)) {
    words[0] = root / words[0];
  }
  // The SDK loads the script and then serves, so the script needs no main().
  if (is_python(words[0]) && target_in(words) != words.end()) words.insert(target_in(words), {"-m", "pawl"});
  return in_prefix(std::move(words), root, environment);
}

fs::path suite_file(const BenchmarkEntry& entry, const fs::path& root) {
  std::vector<std::string> known = builtin_suites();
  if (contains(known, entry.suite)) return builtin_suite_folder() / (entry.suite + ".yml");
  fs::path file = root / entry.suite;
  if (fs::exists(file)) return file;
  // pawl.yml may name a built-in suite by its path in pawl's own repository.
  const std::string name = suite_name(entry.suite);
  if (contains(known, name) && entry.suite == fmt::format("benchmarks/suites/{}.yml", name)) {
    return builtin_suite_folder() / (name + ".yml");
  }
  for (std::string& neighbour : yaml_neighbours_of(entry.suite, root)) known.push_back(std::move(neighbour));
  throw InputError(entry.place, unknown_word("suite", entry.suite, known));
}

std::vector<BenchmarkEntry> entries_named(const std::string& word,
                                          const std::vector<BenchmarkEntry>& configured) {
  std::vector<BenchmarkEntry> found;
  std::ranges::copy_if(configured, std::back_inserter(found), [&](const BenchmarkEntry& entry) {
    return entry.name == word || (!word.empty() && entry.suite == word);
  });
  if (!found.empty()) return found;
  const bool is_pawls = contains(builtin_suites(), word);
  if (!is_pawls && !is_yaml(word)) return {};
  BenchmarkEntry entry{.suite = is_pawls ? word : fs::absolute(word).lexically_normal().string(),
                       .name = suite_name(word)};
  // A suite file runs on the project's first worker. A built-in suite or a model file runs on the project's
  // own build of pawl's worker, if it has one.
  const bool needs_builtin = is_pawls || is_model_file(entry.suite);
  const auto fitting = std::ranges::find_if(configured, [&](const BenchmarkEntry& own) {
    return !own.worker.empty() && (!needs_builtin || is_builtin(own));
  });
  if (fitting != configured.end()) {
    entry.worker = fitting->worker;
    entry.place = fitting->place;
  }
  return {entry};
}

}  // namespace pawl::runner
