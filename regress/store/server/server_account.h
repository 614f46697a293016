// A ServerAccount is the user that the private server runs as, because PostgreSQL refuses to run as root.
#pragma once

#include <sys/types.h>

#include "core/io/files.h"

namespace pawl::store {

class ServerAccount {
 public:
  // An ordinary user stays as they are. Root becomes the user who owns `store_folder`. If root owns that, it
  // takes another id inside a user namespace, or failing that becomes postgres or nobody.
  [[nodiscard]] static ServerAccount choose(const fs::path& store_folder);

  // A child calls this before exec. Returns false, with errno set, on failure.
  [[nodiscard]] bool enter() const;
  // Makes this account the owner of everything in `folder`, as the last server may have run as another.
  void take_over(const fs::path& folder) const;

 private:
  enum class Method { unchanged, user_namespace, switch_user };
  ServerAccount(Method method, uid_t user, gid_t group) : method_(method), user_(user), group_(group) {}
  [[nodiscard]] bool works() const;

  Method method_;
  uid_t user_;
  gid_t group_;
};

}  // namespace pawl::store
