#include "cli/flags/profiling.h"

namespace pawl::cli {

fs::path made_folder(const std::string& folder, const std::string& flag) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error == std::errc::read_only_file_system || error == std::errc::no_space_on_device)
    throw fs::filesystem_error(flag, folder, error);
  if (error) throw InputError(flag, "cannot make the folder '" + folder + "': " + error.message());
  return fs::absolute(folder);
}

Options profile_options() {
  return {{"--profile", Takes::nothing, "", "Write a Chrome trace of each case, and time its operators"},
          {"--profile-memory", Takes::nothing, "", "Write each case's allocation timeline, and its picture"},
          {"--profile-dir", Takes::value, "DIR", "Where profiles go (default: .pawl/profiles)"}};
}

runner::ProfileRequest profiles_from(const Arguments& arguments, const flows::Project& project) {
  runner::ProfileRequest request{.trace = arguments.has("--profile"),
                                 .memory = arguments.has("--profile-memory")};
  const std::optional<std::string> folder = arguments.value("--profile-dir");
  if (!folder) {
    if (request.trace || request.memory) request.folder = project.folder("profiles");
    return request;
  }
  if (!request.trace && !request.memory)
    throw InputError("--profile-dir", "it goes with --profile or --profile-memory; add one");
  request.folder = made_folder(*folder, "--profile-dir");
  return request;
}

}  // namespace pawl::cli
