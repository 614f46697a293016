#include "runner/profiles/files.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "core/results/result_file.h"
#include "core/text/text.h"

namespace pawl::runner {
namespace {

// Returns a name that is safe in any file system, shell and artifact.
std::string safe_stem(const ProfileRequest& request, const CaseId& id) {
  constexpr std::size_t kMostBytes = 160;
  std::string stem = (request.stem.empty() ? id.label() : request.stem).substr(0, kMostBytes);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  if (stem.starts_with('-')) stem.front() = '_';
  if (!stem.ends_with('_')) stem += '_';
  return stem + hash_for_file_name(id);
}

}  // namespace

std::string hash_for_file_name(const CaseId& id) {
  nlohmann::ordered_json identity;
  write_case_id(id, identity);
  return sha256_hex(dump_json(identity)).substr(0, 12);
}

ProfileFiles profile_paths(const ProfileRequest& request, const CaseId& id) {
  ProfileFiles files;
  if (request.trace) files.trace = request.folder / "profiler" / (safe_stem(request, id) + "_profile.json");
  if (request.memory) {
    const fs::path start = request.folder / "memory_profiler" / safe_stem(request, id);
    files.memory_timeline = start.string() + "_memory_profile.json";
    files.memory_picture = start.string() + "_memory_profile.svg";
  }
  return files;
}

ProfileFiles written_profiles(const ProfileRequest& request, const CaseId& id) {
  ProfileFiles files = profile_paths(request, id);
  std::error_code ignored;
  for (fs::path* file : {&files.trace, &files.memory_timeline, &files.memory_picture}) {
    if (!fs::is_regular_file(*file, ignored)) file->clear();
  }
  return files;
}

void remove_profiles(const ProfileRequest& request, const CaseId& id) {
  const ProfileFiles files = written_profiles(request, id);
  std::error_code ignored;
  for (const fs::path& file : {files.trace, files.memory_timeline, files.memory_picture})
    fs::remove(file, ignored);
}

}  // namespace pawl::runner
