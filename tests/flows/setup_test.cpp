#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "core/io/files.h"
#include "core/results/run.h"
#include "core/text/text.h"
#include "flows/setup/detectors.h"
#include "flows/setup/quoting.h"
#include "flows/setup/workflows.h"
#include "tests/input_errors.h"

namespace pawl::flows::setup {
namespace {

TEST(SetupQuoting, LeavesOnlyPlainTextBare) {
  struct Example {
    const char* text;
    const char* in_yaml;
    const char* in_shell;
  };
  const std::vector<Example> examples{{"build/bench", "build/bench", "build/bench"},
                                      {"two words", "two words", "'two words'"},
                                      {"No", "'No'", "No"},
                                      {"1.5", "'1.5'", "1.5"},
                                      {"-rf", "'-rf'", "./-rf"},
                                      {"$(date)", "'$(date)'", "'$(date)'"},
                                      {"a: it's", "'a: it''s'", "'a: it'\\''s'"}};
  for (const Example& example : examples) {
    EXPECT_EQ(yaml_text(example.text), example.in_yaml);
    EXPECT_EQ(shell_word(example.text), example.in_shell);
  }
}

TEST(SetupDetectors, FindEachHarnessAndItsBuild) {
  struct Example {
    TextMap files;
    const char* entries;
    const char* in_build;
  };
  const char* go_test = "func BenchmarkA(b *testing.B) {\n}\n";
  const std::vector<Example> examples{
      {{{"CMakeLists.txt", "add_executable(bench a.cpp)\n"},
        {"a.cpp", "void f(benchmark::State&);\nBENCHMARK(f);\n"}},
       "google_benchmark: build/bench\n",
       "--target bench"},
      {{{"CMakeLists.txt", "option(WITH_PERF \"\" OFF)\nif(WITH_PERF)\nadd_subdirectory(perf)\nendif()\n"},
        {"perf/CMakeLists.txt", "add_executable(speed a.cpp)\n"},
        {"perf/a.cpp", "PAWL_BENCHMARK(a) {}\n"}},
       "worker: build/perf/speed\n",
       "-DWITH_PERF=ON"},
      {{{"Cargo.toml", "[package]\n"}, {"benches/a.rs", "criterion_main!(all);\n"}},
       "command: cargo bench --bench '*' -- --output-format bencher\n",
       "cargo bench --no-run"},
      {{{"setup.py", "setup()\n"}, {"tests/test_a.py", "def test_a(benchmark):\n    benchmark(list)\n"}},
       "pytest: tests\n",
       "pip install . pytest pytest-benchmark"},
      {{{"lib/go.mod", "module a\n"}, {"lib/a_test.go", go_test}, {"lib/b_test.go", go_test}},
       "go: ./lib/...\n",
       ""},
      {{{"go.mod", "module a\n"}, {"vendor/b/b_test.go", go_test}}, "", ""},
  };
  for (const Example& example : examples) {
    const TemporaryFolder folder;
    for (const auto& [name, text] : example.files) write_file(folder.path() / name, text);
    const FoundBenchmarks found = find_benchmarks(SourceTree(folder.path(), SourceTree::Listing::from_disk));
    std::string entries;
    for (const FoundEntry& entry : found.entries)
      entries.append(entry.key).append(": ").append(entry.text).append("\n");
    EXPECT_EQ(entries, example.entries);
    EXPECT_THAT(join(found.builds, "\n"), testing::HasSubstr(example.in_build));
  }
}

TEST(SetupDetectors, GiveEachEntryANameOfItsOwn) {
  FoundBenchmarks found;
  for (const char* text : {"a/bench", "b/bench", "a/bench"}) found.add({.name = "bench", .text = text});
  ASSERT_EQ(found.entries.size(), 2U);
  EXPECT_EQ(found.entries[1].name, "bench-2");
}

TEST(SetupWorkflows, EachOptionShowsOnlyWhenItIsSet) {
  struct Example {
    const char* text;
    std::function<void(WorkflowOptions&)> change;
  };
  const std::vector<Example> examples{
      {"shards: 4", [](WorkflowOptions& options) { options.shards = 4; }},
      {R"(runners: '[["ubuntu-24.04"],["ubuntu-24.04-arm"]]')",
       [](WorkflowOptions& options) { options.runners.push_back(Runner{"ubuntu-24.04-arm"}); }},
      {R"(gpus: '[["h100"]]')", [](WorkflowOptions& options) { options.gpus.push_back(Runner{"h100"}); }},
      {"self-hosted: true", [](WorkflowOptions& options) { options.runners.front().front() = "mine"; }},
      {"pages: write", [](WorkflowOptions& options) { options.dashboard = Dashboard::pages; }},
      {"submodules: true", [](WorkflowOptions& options) { options.has_submodules = true; }},
      {"lfs: true", [](WorkflowOptions& options) { options.has_lfs_files = true; }},
      {"branch: 'main'", [](WorkflowOptions& options) { options.is_default_branch = false; }},
      {"branches: ['c\\+\\+']", [](WorkflowOptions& options) { options.branch = "c++"; }},
      {"label: 'it''s @REF@'", [](WorkflowOptions& options) { options.label = "it's @REF@"; }},
  };
  WorkflowOptions plain{.action = "o/pawl@v1", .branch = "main", .label = "perf"};
  plain.runners.push_back(Runner{"ubuntu-24.04"});
  const std::string plain_text = workflow_files(plain).at("pawl.yml");
  EXPECT_THAT(plain_text, Mentions("uses: o/pawl/.github/workflows/measure.yml@v1\n", "tags: ['perf/*']"));
  for (const Example& example : examples) {
    WorkflowOptions changed = plain;
    example.change(changed);
    EXPECT_THAT(workflow_files(changed).at("pawl.yml"), testing::HasSubstr(example.text));
    EXPECT_THAT(plain_text, testing::Not(testing::HasSubstr(example.text)));
  }
}

}  // namespace
}  // namespace pawl::flows::setup
