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

Flags profile_flags(ProfileArguments& arguments) {
  return {{"--profile", &arguments.profile, "", "Write a Chrome trace of each case, and time its operators"},
          {"--profile-memory", &arguments.profile_memory, "",
           "Write each case's allocation timeline, and its picture"},
          {"--profile-dir", &arguments.profile_dir, "DIR", "Where profiles go (default: .pawl/profiles)"}};
}

runner::ProfileRequest profiles_from(const ProfileArguments& arguments, const flows::Project& project) {
  runner::ProfileRequest request{.trace = arguments.profile, .memory = arguments.profile_memory};
  const Given& folder = arguments.profile_dir;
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
