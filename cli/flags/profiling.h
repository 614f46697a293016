// The flags that ask for profiles.
#pragma once

#include "cli/subcommand.h"
#include "flows/project/project.h"
#include "runner/profiles/files.h"

namespace pawl::cli {

// Makes the folder that a flag names, and gives its absolute path. Throws InputError.
[[nodiscard]] fs::path made_folder(const std::string& folder, const std::string& flag);

struct ProfileArguments {
  bool profile = false;
  bool profile_memory = false;
  Given profile_dir;
};
[[nodiscard]] Flags profile_flags(ProfileArguments& arguments);
[[nodiscard]] runner::ProfileRequest profiles_from(const ProfileArguments& arguments,
                                                   const flows::Project& project);

}  // namespace pawl::cli
