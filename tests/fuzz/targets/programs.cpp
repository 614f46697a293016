#include "tests/fuzz/targets/programs.h"

#include <fstream>
#include <sstream>

#include "benchmarks/resources/ptxas_report.h"
#include "cli/flags/common.h"
#include "cli/parser.h"
#include "core/text/text.h"
#include "flows/setup/detectors.h"
#include "runner/machine/gpus.h"
#include "runner/machine/hardware.h"
#include "tests/fuzz/target.h"

// pawl's own definition would link all of its commands, and the fuzzer wants no help on the screen.
void pawl::cli::print(std::string_view /*data*/) {}

namespace pawl::fuzz {

void read_machine(const std::string& bytes) {
  require(runner::describe_hardware(bytes, 2).name.ends_with("-2c"), "a key ends in its cores");
  require(runner::read_gpus(bytes).size() <= non_empty_lines(bytes).size(), "a GPU takes a line");
}

void read_ptxas(const std::string& bytes) {
  std::istringstream report(bytes);
  for (const benchmarks::KernelResources& kernel : benchmarks::read_ptxas_report(report))
    require(kernel.signature.starts_with(kernel.kernel), "a signature starts with its kernel");
}

void read_build_files(const std::string& bytes) {
  const auto [source, list] = two_parts(bytes);
  const TemporaryFolder folder;
  std::ofstream(folder.path() / "bench.cpp") << source;
  std::ofstream(folder.path() / "CMakeLists.txt") << list;
  for (const flows::setup::FoundEntry& found :
       flows::setup::find_benchmarks({folder.path(), flows::setup::SourceTree::Listing::from_disk}).entries)
    require(!found.key.empty() && !found.text.empty(), "an entry has a kind and something to run");
}

void read_arguments(const std::string& bytes) {
  cli::Given base, out, trace;
  std::vector<std::string> suites, tags;
  bool no_store = false;
  const cli::Flags flags{{"base", &base, "REV", "", cli::Need::required},
                         {"suites", &suites, "SUITE", ""},
                         {"--no-store", &no_store, "", ""},
                         {"--out", &out, "FILE", ""},
                         {"--tag", &tags, "TAG", ""},
                         {"--trace", &trace, "[FILE]", ""}};
  const auto run = [&] {
    require(base.has_value(), "a required argument is there");
    require(!out || !out->empty(), "a flag's value is not empty");
    return ExitStatus::passed;
  };
  try {
    static_cast<void>(cli::dispatch({{"run", "Runs", "pawl run main", flags, run}}, split(bytes, '\n')));
  } catch (const InputError& error) {
    throw InputError(kInput, error.what());
  }
}

}  // namespace pawl::fuzz
