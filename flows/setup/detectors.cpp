#include "flows/setup/detectors.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <map>

#include "core/text/text.h"
#include "flows/setup/cmake_program.h"
#include "flows/setup/python_projects.h"
#include "flows/setup/quoting.h"

namespace pawl::flows::setup {
namespace {

struct Detector {
  const char* tool;
  const char* files;     // Globs on a file's name, with | between them.
  const char* lines;     // Globs on a line without its indentation, with | between them.
  const char* needs;     // A text that the file must hold somewhere.
  const char* manifest;  // The commands run in the nearest folder with this file, or else at the root.
  const char* build;
  const char* key;   // The entry's key in pawl.yml, such as "worker".
  const char* text;  // The key's value, with {} for the program, the file or the packages.
};

constexpr const char* kCpp = "*.cpp|*.cc|*.cxx|*.cu";
constexpr const char* kCMake = "CMakeLists.txt";

// The first detector that fits a file claims it.
// clang-format off
constexpr std::array kDetectors{
    Detector{"pawl C++ SDK", kCpp, "PAWL_BENCHMARK(*", "", kCMake, "", "worker", "{}"},
    Detector{"nvbench", kCpp, "NVBENCH_BENCH*(*", "", kCMake, "", "command", "{} --json stdout"},
    Detector{"Catch2", kCpp, "BENCHMARK(\"*|BENCHMARK_ADVANCED(*", "[!benchmark]", kCMake, "", "command", "{} '[!benchmark]' --reporter xml"},
    Detector{"Catch2", kCpp, "BENCHMARK(\"*|BENCHMARK_ADVANCED(*", "", kCMake, "", "command", "{} --reporter xml"},
    Detector{"Google Benchmark", kCpp, "BENCHMARK*(*|*benchmark::RegisterBenchmark(*", "benchmark::", kCMake, "", "google_benchmark", "{}"},
    Detector{"pawl Python SDK", "*.py", "@pawl.benchmark*|@pawl.torch.benchmark*", "import pawl", "", "", "worker", "{}"},
    Detector{"pawl Python SDK", "*.py", "@benchmark*", "from pawl import", "", "", "worker", "{}"},
    Detector{"pawl Python SDK", "*.py", "@benchmark*", "from pawl.torch import", "", "", "worker", "{}"},
    Detector{"pytest", "*.py", "benchmark(*|*= benchmark(*|assert benchmark(*|*benchmark.pedantic(*|@benchmark|@pytest.mark.*benchmark*|pytestmark*mark.*benchmark*|*def test*(benchmark)*|*def test*(benchmark,*|*def test*(benchmark:*|*def test*, benchmark)*|codspeed_benchmark(*", "def test", "", "", "pytest", "{}"},
    Detector{"asv", "asv.conf.json|asv.conf.jsonc", "*", "", "", "", "asv", "{}"},
    Detector{"Go", "*_test.go", "func Benchmark*testing.B)*", "", "go.mod", "", "go", "{}"},
    Detector{"Criterion", "*.rs", "*criterion_main!*", "", "Cargo.toml", "cargo bench --no-run", "command", "cargo bench --bench '*' -- --output-format bencher"},
    Detector{"cargo bench", "*.rs", "#[bench]*", "", "Cargo.toml", "cargo bench --no-run", "command", "cargo bench"},
    Detector{"JMH", "pom.xml", "*>jmh-generator-annprocess<*", "", "pom.xml", "mvn --batch-mode -DskipTests package", "command", "java -jar target/benchmarks.jar -rf json -rff {output}"},
    Detector{"JMH", "build.gradle", "*me.champeau*.jmh*", "", "build.gradle", "gradle jmhJar", "command", "java -jar build/libs/*-jmh.jar -rf json -rff {output}"},
    Detector{"JMH", "build.gradle.kts", "*me.champeau*.jmh*", "", "build.gradle.kts", "gradle jmhJar", "command", "java -jar build/libs/*-jmh.jar -rf json -rff {output}"},
};
// clang-format on

const Detector* detector_of(const SourceTree& tree, const fs::path& file) {
  std::optional<std::string> text;
  for (const Detector& detector : kDetectors) {
    if (!any_glob_matches(split(detector.files, '|'), file.filename().native())) continue;
    if (!text) text = tree.text_of(file);
    if (text->find(detector.needs) == std::string::npos) continue;
    const std::vector<std::string> globs = split(detector.lines, '|');
    for (const std::string& line : split(*text, '\n')) {
      if (any_glob_matches(globs, trim(line))) return &detector;
    }
  }
  return nullptr;
}

std::string in_folder(const fs::path& folder, const std::string& command) {
  if (folder.empty() || command.empty()) return command;
  return fmt::format("(cd {} && {})", shell_word(folder), command);
}

// A worker's words are split at spaces outside quotes, and no shell reads them.
std::string worker_word(const std::string& word) { return word.find(' ') == npos ? word : '"' + word + '"'; }

// Returns the paths to give pytest. A folder is best, as it takes in files that are added later, but pytest
// searches it only for files that are named like tests.
std::string pytest_paths(const std::vector<fs::path>& files) {
  std::vector<std::string> paths;
  for (const fs::path& file : files) {
    const bool is_found = any_glob_matches({"test_*.py", "*_test.py"}, file.filename().native());
    add_once(paths, worker_word(!is_found ? file : file.has_parent_path() ? file.parent_path() : "."));
  }
  const std::vector<std::string> all = paths;
  std::erase_if(paths, [&](const std::string& path) {
    return !path.ends_with(".py") && std::ranges::any_of(all, [&](const std::string& other) {
      return other != path && (other == "." || is_below(path, other));
    });
  });
  return join(paths, " ");
}

// pytest-benchmark and pytest-codspeed have the same fixture, so the project's own files must show which one
// it uses.
std::string pytest_harness(const SourceTree& tree, const std::vector<fs::path>& tests) {
  for (const fs::path& file : tree.files()) {
    if (any_glob_matches({"*.toml", "*.cfg", "*.ini", "*requirements*", "setup.py", "*bench*.py"},
                         file.native()) &&
        any_glob_matches({"*pytest?codspeed*", "*codspeed_benchmark*"}, tree.text_of(file)))
      return "pytest-codspeed";
  }
  // A test with the marker and no fixture is a benchmark only under pytest-codspeed.
  const bool has_fixture = std::ranges::any_of(tests, [&](const fs::path& file) {
    return any_glob_matches({"*(benchmark*", "* benchmark(*", "* benchmark.*", "*, benchmark*"},
                            tree.text_of(file));
  });
  return has_fixture ? "pytest-benchmark" : "pytest-codspeed";
}

class Finder {
 public:
  explicit Finder(const SourceTree& tree) : tree_(tree) {}

  void add(const Detector& detector, const fs::path& file) {
    const std::string_view key = detector.key;
    if (std::string_view(detector.manifest) == kCMake) return add_cmake_program(detector, file);
    if (key == "pytest") return pytest_files_.push_back(file);
    if (key == "asv") {
      add_once(benchmarks_.builds, python_build(tree_, file, {"asv_runner", "pympler"}));
      return benchmarks_.add({detector.tool, file, "asv", detector.key, worker_word(file)});
    }
    if (file.extension() == ".py") {
      add_once(benchmarks_.builds, python_build(tree_, file, {}));
      return benchmarks_.add({detector.tool, file, file.stem(), detector.key, file});
    }
    const std::vector<fs::path> manifests = tree_.above(file, detector.manifest);
    const fs::path folder = manifests.empty() ? fs::path() : manifests.front().parent_path();
    const std::string word = replaced(lower(detector.tool), " ", "-");
    add_once(benchmarks_.builds, in_folder(folder, detector.build));
    benchmarks_.add(
        {detector.tool, file, folder.empty() ? word : word + "-" + folder.filename().string(), detector.key,
         key == "go" ? worker_word("./" + (folder / "...").string()) : in_folder(folder, detector.text)});
  }

  FoundBenchmarks finish() && {
    for (const auto& [project, programs] : cmake_programs_)
      benchmarks_.builds.push_back(in_folder(project, cmake_build(programs)));
    if (!pytest_files_.empty()) {
      const std::string harness = pytest_harness(tree_, pytest_files_);
      add_once(benchmarks_.builds, python_build(tree_, pytest_files_.front(), {"pytest", harness}));
      benchmarks_.add({harness, pytest_files_.front(), "pytest", "pytest", pytest_paths(pytest_files_)});
    }
    std::erase(benchmarks_.builds, "");
    return std::move(benchmarks_);
  }

 private:
  void add_cmake_program(const Detector& detector, const fs::path& file) {
    if (!cmake_files_) cmake_files_.emplace(tree_);
    const CMakeProgram program = cmake_files_->program_of(file);
    if (program.project) cmake_programs_[*program.project].push_back(program);
    const std::string word =
        std::string_view(detector.key) == "command" ? shell_word(program.path) : program.path.string();
    benchmarks_.add({detector.tool, file, program.path.filename(), detector.key,
                     replaced(detector.text, "{}", word), program.target.empty()});
  }

  const SourceTree& tree_;
  FoundBenchmarks benchmarks_;
  std::optional<CMakeFiles> cmake_files_;
  std::map<fs::path, std::vector<CMakeProgram>> cmake_programs_;
  std::vector<fs::path> pytest_files_;
};

}  // namespace

void FoundBenchmarks::add(FoundEntry found) {
  if (std::ranges::any_of(entries, [&](const FoundEntry& other) { return other.text == found.text; })) return;
  const std::string stem = found.name;
  const auto is_taken = [&](const FoundEntry& other) { return other.name == found.name; };
  for (int number = 2; std::ranges::any_of(entries, is_taken); ++number)
    found.name = fmt::format("{}-{}", stem, number);
  entries.push_back(std::move(found));
}

FoundBenchmarks find_benchmarks(const SourceTree& tree) {
  Finder finder(tree);
  for (const fs::path& file : tree.files()) {
    if (const Detector* detector = detector_of(tree, file)) finder.add(*detector, file);
  }
  return std::move(finder).finish();
}

}  // namespace pawl::flows::setup
