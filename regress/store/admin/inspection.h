// What state a store is in. Nothing here migrates it, or writes to it.
#pragma once

#include <string>
#include <vector>

#include "regress/store/store.h"

namespace pawl::store {

struct StoreState {
  std::string description;  // With no password.
  std::string role;
  std::string server_version;
  int schema_version = 0;  // 0 if pawl has never used it.
  int known_version = 0;   // This program's.
  bool is_read_only = false;
  bool may_migrate = false;
  // Such as "INSERT ON pawl.runs".
  std::vector<std::string> lacks_to_record;
  std::vector<std::string> lacks_to_update;  // For withdrawals and alerts.
};

// Starts a private server, and creates it if need be. Throws EnvironmentError.
[[nodiscard]] StoreState inspect_store(const StoreLocation& location);

}  // namespace pawl::store
