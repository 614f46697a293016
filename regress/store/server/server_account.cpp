#include "regress/store/server/server_account.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/process/process.h"

namespace pawl::store {
namespace {

bool write_setting(const char* file, const std::string& text) {
  const FileDescriptor output(open(file, O_WRONLY | O_CLOEXEC));
  return output.is_open() && write(output.get(), text.data(), text.size()) >= 0;
}

}  // namespace

ServerAccount ServerAccount::choose(const fs::path& store_folder) {
  if (geteuid() != 0) return {Method::unchanged, geteuid(), getegid()};
  struct stat folder {};
  if (stat(store_folder.c_str(), &folder) == 0 && folder.st_uid != 0) {
    const ServerAccount owner(Method::switch_user, folder.st_uid, folder.st_gid);
    if (owner.works()) return owner;
  }
  for (const Method method : {Method::user_namespace, Method::switch_user}) {
    // initdb needs an id that has a name.
    for (const char* name : {"postgres", "nobody"}) {
      const passwd* entry = getpwnam(name);
      if (entry == nullptr) continue;
      const ServerAccount account(method, entry->pw_uid, entry->pw_gid);
      if (account.works()) return account;
    }
  }
  throw EnvironmentError(
      "PostgreSQL does not run as root, and this process may neither make a user namespace nor become "
      "postgres or "
      "nobody; run pawl as an ordinary user, or set PAWL_DATABASE_URL");
}

bool ServerAccount::enter() const {
  if (method_ == Method::unchanged) return true;
  if (method_ == Method::switch_user)
    return setgroups(0, nullptr) == 0 && setgid(group_) == 0 && setuid(user_) == 0;
  const gid_t outer_group = getegid();
  return unshare(CLONE_NEWUSER) == 0 && write_setting("/proc/self/setgroups", "deny") &&
         write_setting("/proc/self/uid_map", fmt::format("{} 0 1", user_)) &&
         write_setting("/proc/self/gid_map", fmt::format("{} {} 1", group_, outer_group));
}

bool ServerAccount::works() const {
  try {
    return capture({.arguments = {"/bin/true"}, .before_exec = [this] { return enter(); }}).exit.ok();
  } catch (const EnvironmentError&) {
    return false;
  }
}

void ServerAccount::take_over(const fs::path& folder) const {
  if (method_ == Method::unchanged) return;
  const uid_t user = method_ == Method::switch_user ? user_ : 0;
  const gid_t group = method_ == Method::switch_user ? group_ : getegid();
  const auto take = [&](const fs::path& path) {
    struct stat status {};
    if (lstat(path.c_str(), &status) == 0 && status.st_uid == user) return;
    if (lchown(path.c_str(), user, group) != 0) {
      throw fs::filesystem_error("chown", path, std::error_code(errno, std::generic_category()));
    }
  };
  take(folder);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) take(entry.path());
}

}  // namespace pawl::store
