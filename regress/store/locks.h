// These are the keys of Transaction::lock. Every version of pawl must agree on them.
#pragma once

#include <string>

#include "regress/store/queries/identity.h"

namespace pawl::store {

// Whatever changes the schema or whole tables holds this lock.
inline constexpr int kMigrationLock = 0;

// A project's recording key is positive, so it differs from the other two kinds.
[[nodiscard]] inline int recording_lock(const std::string& project) {
  int key = 0;
  for (const unsigned char byte : project_digest(project).bytes.substr(0, 3)) key = 256 * key + byte;
  return 1 + key;
}

// A project's alert key is negative, so it differs from the other two kinds.
[[nodiscard]] inline int alert_lock(int project_id) { return -1 - project_id; }

}  // namespace pawl::store
