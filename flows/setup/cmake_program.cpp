#include "flows/setup/cmake_program.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text/text.h"
#include "flows/setup/quoting.h"

namespace pawl::flows::setup {
namespace {

std::vector<CMakeCall> calls_in(const std::string& text) {
  std::string code;
  for (const std::string& line : split(text, '\n')) code += line.substr(0, line.find('#')) + "\n";
  std::vector<CMakeCall> calls;
  for (const std::string& statement : split(code, ')')) {
    const std::size_t open = statement.find('(');
    if (open == std::string::npos) continue;
    CMakeCall call{lower(trim(statement.substr(0, open)))};
    const std::string arguments = replaced(statement.substr(open + 1), "\"", " ");
    for (const std::string_view word : split_words(arguments)) call.emplace_back(word);
    calls.push_back(std::move(call));
  }
  return calls;
}

bool names_file(const std::string& word, const fs::path& folder, const fs::path& file) {
  // What follows a variable such as ${CMAKE_CURRENT_SOURCE_DIR} is the end of the path.
  const std::size_t variable_end = word.rfind("}/");
  if (variable_end != std::string::npos)
    return ("/" + file.string()).ends_with(word.substr(variable_end + 1));
  return (folder / word).lexically_normal() == file;
}

// Returns the folder, below the build folder, where the project puts all of its programs, if it sets one.
std::optional<fs::path> program_folder_in(const std::vector<CMakeCall>& calls) {
  for (const CMakeCall& call : calls) {
    if (call.size() < 3 || call[0] != "set" || call[1] != "CMAKE_RUNTIME_OUTPUT_DIRECTORY") continue;
    const std::string& value = call[2];
    if (glob_match("${*_BINARY_DIR}", value)) return fs::path();
    if (glob_match("${*_BINARY_DIR}/*", value)) return value.substr(value.find('}') + 2);
  }
  return std::nullopt;
}

// For each call that `is_wanted` accepts, adds the settings that make the `if`s around that call true.
template <typename IsWanted>
void add_settings(const std::vector<CMakeCall>& calls, const std::set<std::string>& options,
                  IsWanted is_wanted, std::vector<std::string>& settings) {
  std::vector<CMakeCall> conditions;
  for (const CMakeCall& call : calls) {
    if (call[0] == "if") conditions.push_back(call);
    if (call[0].starts_with("else") && !conditions.empty()) conditions.back() = call;
    if (call[0] == "endif" && !conditions.empty()) conditions.pop_back();
    if (!is_wanted(call)) continue;
    for (const CMakeCall& condition : conditions) {
      const bool has_choice = contains(condition, "OR");
      for (std::size_t at = 1; at < condition.size(); ++at) {
        const std::string name = replaced(replaced(condition[at], "${", ""), "}", "");
        const bool is_of_benchmarks =
            glob_match("*BENCH*", name) && !name.ends_with("FOUND") && is_made_of(name, "_");
        if (is_of_benchmarks || (!has_choice && (options.contains(name) || name == "BUILD_TESTING")))
          add_once(settings, fmt::format("-D{}={}", name, condition[at - 1] == "NOT" ? "OFF" : "ON"));
      }
    }
  }
}

}  // namespace

CMakeFiles::CMakeFiles(const SourceTree& tree) : tree_(tree) {
  for (const fs::path& file : tree.files()) {
    if (file.filename() != "CMakeLists.txt" && file.extension() != ".cmake") continue;
    calls_[file] = calls_in(tree.text_of(file));
    for (const CMakeCall& call : calls_[file]) {
      if (call.size() > 1 && call[0].ends_with("option")) options_.insert(call[1]);
    }
  }
}

std::vector<std::string> CMakeFiles::settings_for(const std::vector<fs::path>& lists,
                                                  const fs::path& source) const {
  std::vector<std::string> settings;
  for (const fs::path& list : lists) {
    const auto leads_to_source = [&](const CMakeCall& call) {
      if (call.size() > 1 && call[0] == "add_subdirectory") {
        const std::size_t variable_end = call[1].rfind("}/");
        const fs::path folder =
            list.parent_path() / call[1].substr(variable_end == npos ? 0 : variable_end + 2);
        return is_below(source, (folder / "x").lexically_normal().parent_path());
      }
      return std::any_of(call.begin() + 1, call.end(), [&](const std::string& word) {
        return names_file(word, list.parent_path(), source);
      });
    };
    add_settings(calls_.at(list), options_, leads_to_source, settings);
  }
  return settings;
}

CMakeProgram CMakeFiles::program_of(const fs::path& source) const {
  const std::vector<fs::path> lists = tree_.above(source, "CMakeLists.txt");
  if (lists.empty()) return {.path = "build" / source.stem()};
  CMakeProgram program{.project = lists.back().parent_path(), .settings = settings_for(lists, source)};
  const std::optional<fs::path> common = program_folder_in(calls_.at(lists.back()));
  const auto built_at = [&](const fs::path& list, const fs::path& name) {
    const fs::path folder = common.value_or(list.parent_path().lexically_relative(*program.project));
    return (*program.project / "build" / folder / name).lexically_normal();
  };
  program.path = built_at(lists.front(), source.stem());
  for (const fs::path& list : lists) {
    for (const CMakeCall& call : calls_.at(list)) {
      if (call.size() < 3 || !contains({"add_executable", "target_sources"}, call[0]) ||
          std::none_of(call.begin() + 2, call.end(),
                       [&](const std::string& word) { return names_file(word, list.parent_path(), source); }))
        continue;
      const bool is_variable = call[1].find('$') != npos;
      program.path = built_at(list, is_variable ? source.stem() : fs::path(call[1]));
      if (!is_variable && program.path.string().find('$') == npos) program.target = call[1];
      return program;
    }
  }
  return program;
}

std::string cmake_build(const std::vector<CMakeProgram>& programs) {
  // Line tables let a count name source lines, and alignment keeps other functions from moving a loop's time.
  // The prefix map keeps the folder's name out of the program, so that two builds of one source are the same.
  constexpr const char* kFlags =
      "-g1 -gdwarf-4 -falign-functions=64 -falign-loops=32 -fmacro-prefix-map='$PWD'=.";
  std::vector<std::string> settings{"-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON"};
  std::vector<std::string> targets;
  for (const CMakeProgram& program : programs) {
    for (const std::string& setting : program.settings) add_once(settings, setting);
    add_once(targets, program.target.empty() ? "all" : shell_word(program.target));
  }
  return fmt::format(
      "flags=\"{}\" &&\ncmake -B build {}\n  --no-warn-unused-cli -DCMAKE_C_FLAGS=\"$CFLAGS $flags\" "
      "-DCMAKE_CXX_FLAGS=\"$CXXFLAGS $flags\" &&\n"
      "cmake --build build -j \"$(nproc)\" --target {}",
      kFlags, join(settings, " ") + " \\", join(targets, " "));
}

}  // namespace pawl::flows::setup
