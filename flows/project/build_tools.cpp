#include "flows/project/build_tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/process/environment.h"
#include "core/process/process.h"
#include "core/process/secrets.h"
#include "core/text/text.h"
#include "flows/project/file_stamps.h"

namespace pawl::flows {
namespace {

struct Language {
  const char* part;
  const char* extensions;
  const char* variable;  // This variable, if set, names the compiler instead of `part`.
  const char* version_flag;
  const char* flag_variables;
};

constexpr Language kLanguages[] = {
    {"cc", ".c", "CC", "--version", "CFLAGS CPPFLAGS LDFLAGS CMAKE_BUILD_TYPE CMAKE_TOOLCHAIN_FILE"},
    {"c++", ".cc .cpp .cxx .cu", "CXX", "--version",
     "CXXFLAGS CPPFLAGS LDFLAGS CMAKE_BUILD_TYPE CMAKE_TOOLCHAIN_FILE"},
    {"nvcc", ".cu", "CUDACXX", "--version", "CUDAFLAGS CUDAARCHS NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS"},
    {"gfortran", ".f90 .f", "FC", "--version", "FFLAGS"},
    {"rustc", ".rs", "RUSTC", "--version", "RUSTFLAGS CARGO_ENCODED_RUSTFLAGS"},
    {"go", ".go", "GO", "version", "GOFLAGS GOAMD64 GOEXPERIMENT"},
    {"java", ".java .kt .scala", "JAVACMD", "--version", "JAVA_TOOL_OPTIONS"},
};

// Returns the first line that holds a version, as nvcc's output begins with its copyright.
std::string version_of(const std::string& compiler, const std::string& flag, const fs::path& folder) {
  constexpr std::size_t kMostBytes = 200;
  Command command = shell_command("$COMPILER " + flag, folder);
  command.environment["COMPILER"] = compiler;
  const Output output = capture(command, Seconds(30));
  for (const std::string& line : non_empty_lines(output.exit.ok() ? output.out : "")) {
    if (line.find_first_of("0123456789") != npos && !any_glob_matches({"Copyright*", "Built on*"}, line))
      return shorten(valid_utf8(trim(line)), kMostBytes);
  }
  return {};
}

std::vector<std::string> words_of_build(const Config& config) {
  std::string text = config.build.value_or("");
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view("\n\t;&|()=\"'").find(letter) != npos; }, ' ');
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  return words;
}

std::string stamp_of_program(const std::string& name) {
  const std::optional<fs::path> program =
      name.starts_with('/') ? std::optional<fs::path>(name) : find_program(name);
  // A word of the build that names a folder or a log is no tool.
  std::error_code absent;
  const bool is_program =
      program && fs::is_regular_file(*program, absent) &&
      (fs::status(*program, absent).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return is_program ? stamp_of(fs::canonical(*program)) : "";
}

}  // namespace

TextMap build_tools(const Repository& checkout, const fs::path& folder, const Config& config) {
  std::set<std::string> extensions;
  for (const std::string& file : checkout.tracked_files())
    extensions.insert(lower(fs::path(file).extension().string()));
  TextMap parts;
  std::vector<std::string> flags;
  bool is_compiled = false;
  for (const Language& language : kLanguages) {
    const std::vector<std::string> own = split(language.extensions, ' ');
    if (std::ranges::none_of(own,
                             [&](const std::string& extension) { return extensions.contains(extension); }))
      continue;
    const std::string compiler = environment_variable(language.variable).value_or(language.part);
    std::string version = version_of(compiler, language.version_flag, folder);
    if (version.empty()) continue;
    is_compiled = true;
    parts[language.part] = std::move(version);
    // A compiler's variable may carry flags too.
    if (compiler.find(" -") != npos) add_once(flags, fmt::format("{}={}", language.variable, compiler));
    for (const std::string& name : split(language.flag_variables, ' ')) {
      if (const auto value = environment_variable(name)) add_once(flags, fmt::format("{}={}", name, *value));
    }
  }
  for (const std::string& word : words_of_build(config)) {
    if (!any_glob_matches({"gcc", "gcc-??", "g++", "g++-??", "clang", "clang-??", "clang++", "clang++-??"},
                          word))
      continue;
    if (std::string version = version_of(word, "--version", folder); !version.empty())
      parts[word] = std::move(version);
  }
  if (is_compiled) parts["flags"] = flags.empty() ? "none" : SecretMask::own().name(join(flags, " "));
  return parts;
}

std::string build_surroundings(const Repository& checkout, const Config& config) {
  static const std::vector<std::string> kOfTheJob{
      "GITHUB_*", "RUNNER_*", "ACTIONS_*", "INPUT_*",       "CI_*",     "BUILDKITE_*",   "PAWL_*", "SSH_*",
      "XDG_*",    "TERM*",    "TMUX*",     "DBUS_*",        "VSCODE_*", "PWD",           "OLDPWD", "SHLVL",
      "_",        "LINES",    "COLUMNS",   "INVOCATION_ID", "WINDOWID", "JOURNAL_STREAM"};
  std::vector<std::string> parts{stamp_of("/etc/ld.so.cache")};
  for (const auto& [name, value] : environment_without_secrets()) {
    if (!any_glob_matches(kOfTheJob, name)) parts.push_back(fmt::format("{}={}", name, value));
  }
  for (const auto& [part, version] : build_tools(checkout, checkout.root(), config)) parts.push_back(version);
  for (const Language& language : kLanguages)
    parts.push_back(stamp_of_program(
        split(environment_variable(language.variable).value_or(language.part), ' ').front()));
  for (const std::string& word : words_of_build(config)) parts.push_back(stamp_of_program(word));
  return sha256_hex(join(parts, "\n"));
}

}  // namespace pawl::flows
