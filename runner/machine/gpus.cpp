#include "runner/machine/gpus.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/process/environment.h"
#include "core/process/process.h"
#include "core/text/text.h"

namespace pawl::runner {

std::vector<Gpu> find_gpus() {
  if (!find_program("nvidia-smi")) return {};
  const Output output =
      capture({.arguments = {"nvidia-smi", "--query-gpu=driver_version,memory.total,utilization.gpu,name",
                             "--format=csv,noheader,nounits"}},
              Seconds(30));
  if (output.exit.ok()) return read_gpus(output.out);
  if (output.out.starts_with("No devices")) return {};
  throw EnvironmentError(
      fmt::format("nvidia-smi {}: {}", output.exit.describe(), last_lines(output.out + output.err, 2)));
}

CudaReport visible_gpus() {
  if (!find_program("nvidia-smi")) return {};
  const Output output =
      capture({.arguments = {"nvidia-smi", "--query-gpu=name,memory.total,driver_version,index,uuid",
                             "--format=csv,noheader,nounits"}},
              Seconds(30));
  std::vector<std::vector<std::string>> listed;
  for (const std::string& line : non_empty_lines(output.exit.ok() ? output.out : ""))
    listed.push_back(split(replaced(line, ", ", ","), ','));
  std::erase_if(listed, [](const std::vector<std::string>& cells) { return cells.size() < 4; });

  CudaReport report;
  const auto add = [&](const std::vector<std::string>& cells) {
    report.devices.push_back({cells[0], parse_number(cells[1]).value_or(0) * 0x1p20});
    report.driver = cells[2];
  };
  const std::optional<std::string> chosen = environment_variable("CUDA_VISIBLE_DEVICES");
  if (!chosen) std::ranges::for_each(listed, add);
  // CUDA takes an index or the start of a UUID.
  for (const std::string& word : chosen ? split(*chosen, ',') : std::vector<std::string>()) {
    const auto found = std::ranges::find_if(listed, [&](const std::vector<std::string>& cells) {
      return cells[3] == trim(word) || (word.starts_with("GPU-") && cells.back().starts_with(word));
    });
    if (found != listed.end()) add(*found);
  }
  return report;
}

bool has_gpu() {
  static const bool found = [] {
    try {
      return !find_gpus().empty();
    } catch (const EnvironmentError&) {
      return false;
    }
  }();
  return found;
}

std::vector<Gpu> read_gpus(const std::string& listing) {
  std::vector<Gpu> gpus;
  for (const std::string& line : non_empty_lines(listing)) {
    const std::vector<std::string> cells = split(line, ',');
    if (cells.size() < 4) continue;
    gpus.push_back({.model = trim(join({cells.begin() + 3, cells.end()}, ",")),
                    .driver = trim(cells[0]),
                    .memory_mib = parse_number(trim(cells[1])),
                    .busy_percent = parse_number(trim(cells[2]))});
  }
  return gpus;
}

}  // namespace pawl::runner
