#include "core/results/gpu_hardware.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <utility>

#include "core/text/text.h"

namespace pawl {
namespace {

constexpr const char* kModelDetail = "gpu";
constexpr const char* kWholeRunDetail = "part_of";

std::string key_detail(std::size_t index) { return fmt::format("cuda:{}", index); }

bool is_key_detail(const TextMap::value_type& detail) { return detail.first.starts_with("cuda:"); }

void add_parts(Run run, std::vector<Run>& parts) {
  const TextMap details = run.hardware.details;
  forget_gpu_keys(run.hardware);
  std::map<std::string, std::vector<CaseResult>> on_gpu;
  std::vector<CaseResult> on_host;
  for (CaseResult& result : run.results) {
    const std::optional<std::size_t> index = cuda_index(result.id);
    const auto key = index ? details.find(key_detail(*index)) : details.end();
    (key == details.end() ? on_host : on_gpu[key->second]).push_back(std::move(result));
  }
  run.results.clear();

  const bool keeps_host = !on_host.empty() || on_gpu.empty() || run.shard;
  if (keeps_host) {
    Run& host = parts.emplace_back(run);
    host.results = std::move(on_host);
    host.toolchain.erase(kDriverPart);
    host.hardware.details.erase(kModelDetail);
  }
  bool is_id_taken = keeps_host;
  for (auto& [key, results] : on_gpu) {
    Run& part = parts.emplace_back(run);
    part.hardware = {key, run.hardware.details};
    part.results = std::move(results);
    if (!std::exchange(is_id_taken, true) || run.id.empty()) continue;
    part.id = sha256_hex(run.id + key).substr(0, 32);
    part.hardware.details[kWholeRunDetail] = run.id;
  }
}

}  // namespace

std::optional<std::size_t> cuda_index(std::string_view device) {
  constexpr std::string_view kNumbered = "cuda:";
  if (device == "cuda") return 0;
  const int index =
      device.starts_with(kNumbered) ? parse_integer(device.substr(kNumbered.size())).value_or(-1) : -1;
  return index < 0 ? std::nullopt : std::optional<std::size_t>(index);
}

std::optional<std::size_t> cuda_index(const CaseId& id) {
  const auto device = id.params.find("device");
  return device == id.params.end() ? std::nullopt : cuda_index(device->second);
}

void add_gpu(Hardware& host, std::size_t index, const GpuIdentity& gpu) {
  host.details[key_detail(index)] = gpu.key();
  std::string& models = host.details[kModelDetail];
  if (models.find(gpu.model) == std::string::npos) models += (models.empty() ? "" : ", ") + gpu.model;
}

bool has_gpu_key(const Hardware& host, std::size_t index) { return host.details.contains(key_detail(index)); }

void forget_gpu_keys(Hardware& host) { std::erase_if(host.details, is_key_detail); }

std::vector<Run> split_by_hardware(std::vector<Run> runs, const HardwareAliases& aliases) {
  std::vector<Run> parts;
  for (Run& run : runs) {
    const TextMap& details = run.hardware.details;
    const std::size_t first = parts.size();
    if (std::none_of(details.begin(), details.end(), is_key_detail)) {
      parts.push_back(std::move(run));
      continue;
    }
    add_parts(std::move(run), parts);
    for (std::size_t part = first; part < parts.size(); ++part) aliases.apply(parts[part].hardware);
  }
  return parts;
}

const std::string& whole_run_id(const Run& run) {
  const auto whole = run.hardware.details.find(kWholeRunDetail);
  return whole == run.hardware.details.end() ? run.id : whole->second;
}

}  // namespace pawl
