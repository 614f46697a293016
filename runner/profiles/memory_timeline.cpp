// Writes a recording's levels of memory as JSON.
#include <nlohmann/json.hpp>

#include "core/results/result_file.h"
#include "runner/profiles/formats.h"

namespace pawl::runner {

std::string memory_timeline(const ProfileRecording& recording, const CaseId& id) {
  constexpr int kTimelineVersion = 1;
  using Json = nlohmann::ordered_json;
  Json file{{"pawl", kTimelineVersion}};
  write_case_id(id, file);
  file["peak_bytes"] = recording.peak().bytes;
  for (const Period& iteration : recording.iterations)
    file["iterations"].push_back(Json{{"start", iteration.start}, {"end", iteration.end}});
  std::int64_t before = recording.allocated.front().bytes;
  for (const MemoryLevel& level : recording.allocated) {
    Json item{{"time", level.time}, {"bytes", level.bytes}, {"change", level.bytes - before}};
    if (const std::string name = recording.operator_at(level.time); !name.empty()) item["operator"] = name;
    file["events"].push_back(std::move(item));
    before = level.bytes;
  }
  return dump_json(file, 1) + '\n';
}

}  // namespace pawl::runner
