#include "runner/python/prefix.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cctype>

#include "core/io/log.h"
#include "core/process/environment.h"
#include "core/text/text.h"
#include "runner/python/packages.h"
#include "runner/python/pins.h"

namespace pawl::runner {
namespace {

constexpr const char* kPrefixFolder = "prefix";
constexpr const char* kCaches = "caches";
// This file holds a digest of the `build` and the pins that filled the prefix, and is deleted with the
// prefix.
constexpr const char* kBuiltMark = "prefix/pawl-built";

constexpr std::array kCacheVariables{"TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR",
                                     "NUMBA_CACHE_DIR", "CUPY_CACHE_DIR"};

bool is_versioned(const std::string& name, std::string_view tool) {
  return name.starts_with(tool) && name.find_first_not_of("0123456789.", tool.size()) == npos;
}

void put_first(const fs::path& folder, const std::string& variable, TextMap& environment) {
  const auto own = environment.find(variable);
  const std::optional<std::string> list =
      own != environment.end() ? own->second : environment_variable(variable);
  environment[variable] = list ? folder.string() + ":" + *list : folder.string();
}

fs::path python_sdk_folder() { return program_folder().parent_path() / "share/pawl/python"; }

}  // namespace

void add_sdk_to_python_path(Command& command) {
  put_first(python_sdk_folder(), "PYTHONPATH", command.environment);
}

bool is_python(const std::string& program) { return is_versioned(fs::path(program).filename(), "python"); }

bool mentions_python(const std::string& command) {
  std::string spaced = command;
  std::ranges::replace_if(
      spaced,
      [](unsigned char letter) {
        return std::isspace(letter) != 0 || std::string_view(";&|()'\"`").find(letter) != npos;
      },
      ' ');
  return std::ranges::any_of(split(spaced, ' '), [](const std::string& word) {
    const std::string name = fs::path(word).filename();
    return is_python(name) || is_versioned(name, "pip") || name.ends_with(".py") ||
           contains({"pytest", "pytest-3", "py.test", "uv", "poetry", "pdm", "flit", "maturin"}, name);
  });
}

PythonPrefix::PythonPrefix(const fs::path& root) : root_(root) {
  const std::optional<std::string> home = environment_variable("PAWL_HOME");
  home_ = home ? fs::absolute(*home) : root / ".pawl";
  folder_ = home_ / "python";
  // Every checkout and worktree shares PAWL_HOME, so each gets a folder of its own there.
  if (home) folder_ /= sha256_hex(root.string()).substr(0, 12);
}

bool PythonPrefix::is_wanted_by(const std::vector<BenchmarkEntry>& entries) const {
  // A package's benchmarks may well hide Python behind make or a script.
  const bool is_package = fs::exists(root_ / "pyproject.toml") || fs::exists(root_ / "setup.py");
  return std::ranges::any_of(entries, [&](const BenchmarkEntry& entry) {
    return entry.runs_python_harness() || mentions_python(entry.worker) || mentions_python(entry.command) ||
           (is_package && (!entry.command.empty() || entry.worker.ends_with(".sh")));
  });
}

bool PythonPrefix::exists() const { return fs::exists(folder_ / kPrefixFolder); }

TextMap PythonPrefix::packages() const {
  // make_prefix.py lists the user's folders of packages in this file.
  const fs::path list = folder_ / kPrefixFolder / "pawl-sites";
  if (!fs::exists(list)) return {};
  std::vector<fs::path> sites;
  for (const fs::directory_entry& python : fs::directory_iterator(folder_ / kPrefixFolder / "lib"))
    sites.push_back(python.path() / "site-packages");
  for (const std::string& site : non_empty_lines(read_text(list))) sites.emplace_back(site);
  return packages_in(sites, root_);
}

// pip keeps a version that still fits, so a pin that is loosened takes effect only in an empty prefix.
std::string PythonPrefix::mark_of(const Config& config) const {
  const std::string build = config.build.value_or("");
  std::vector<std::string> files{"pyproject.toml", "setup.cfg", "setup.py"};
  for (const std::string_view word : split_words(build)) {
    if (word.ends_with(".txt")) files.emplace_back(word);
  }
  std::string text = build;
  std::error_code odd_name;
  for (const std::string& file : files)
    text += fs::is_regular_file(root_ / file, odd_name) ? read_text(root_ / file) : "";
  return sha256_hex(text);
}

bool PythonPrefix::is_built() const { return fs::exists(folder_ / kBuiltMark); }

bool PythonPrefix::prepare() const {
  std::optional<fs::path> python = find_program("python3");
  if (!python) python = find_program("python");
  if (!python) return false;
  make_ignored_folder(home_);
  make_ignored_folder(folder_);
  const Output output =
      capture({.arguments = {fs::absolute(*python), python_sdk_folder() / "pawl/_standalone/make_prefix.py",
                             folder_ / kPrefixFolder},
               .folder = root_});
  if (output.exit.ok()) return true;
  warn(fmt::format("{} could not make a prefix for {}, so its own packages are used as they are:\n{}",
                   python->string(), shown_path(root_), last_lines(output.err, 3)));
  fs::remove_all(folder_ / kPrefixFolder);
  return false;
}

TextMap PythonPrefix::activate(TextMap environment) const {
  const fs::path prefix = folder_ / kPrefixFolder;
  if (!fs::exists(prefix)) return environment;
  environment["VIRTUAL_ENV"] = prefix;
  put_first(prefix / "bin", "PATH", environment);
  // A test inside a package is imported from the installed copy, which pytest would otherwise refuse.
  environment["PY_IGNORE_IMPORTMISMATCH"] = "1";
  for (const char* name : kCacheVariables) environment[name] = folder_ / kCaches / lower(split(name, '_')[0]);
  return environment;
}

std::string PythonPrefix::resolve(const std::string& program) const {
  const fs::path own = folder_ / kPrefixFolder / "bin" / program;
  return program.find('/') == npos && fs::exists(own) ? own.string() : program;
}

TextMap PythonPrefix::begin_build(const Config& config, TextMap environment) const {
  const std::string build = config.build.value_or("");
  const bool is_wanted = mentions_python(build + " " + config.setup) || is_wanted_by(config.benchmarks);
  if (!is_wanted || (is_built() && read_text(folder_ / kBuiltMark) != mark_of(config))) remove();
  if (!is_wanted) return environment;
  // The caches are emptied, as their keys do not cover the project's own operators, lowerings and headers.
  fs::remove_all(folder_ / kCaches);
  fs::remove(folder_ / kBuiltMark);
  if (!prepare()) return environment;
  TextMap variables = activate(std::move(environment));
  variables[kPinsVariable] = folder_ / "pins";
  write_pins(build, root_, variables[kPinsVariable]);
  // setuptools otherwise keeps an extension whose headers alone have changed.
  if (!environment_variable("DIST_EXTRA_CONFIG")) {
    variables["DIST_EXTRA_CONFIG"] = folder_ / "setuptools.cfg";
    write_file(variables["DIST_EXTRA_CONFIG"], "[build]\nforce = 1\n");
  }
  return variables;
}

void PythonPrefix::end_build(const Config& config) const {
  if (exists()) write_file(folder_ / kBuiltMark, mark_of(config));
}

void PythonPrefix::remove() const { fs::remove_all(folder_); }

}  // namespace pawl::runner
