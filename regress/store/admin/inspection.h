// This file finds out what state a store is in, without migrating it or writing to it.
#pragma once

#include <string>
#include <vector>

#include "regress/store/store.h"

namespace pawl::store {

struct StoreState {
  std::string description;  // The description holds no password.
  std::string role;
  std::string server_version;
  int schema_version = 0;  // The version is 0 if pawl has never used the database.
  int known_version = 0;   // The newest version that this program knows.
  bool is_read_only = false;
  bool may_migrate = false;
  // These list the rights that the role lacks, such as "INSERT ON pawl.runs".
  std::vector<std::string> lacks_to_record;
  std::vector<std::string> lacks_to_update;  // Withdrawals and alerts need these rights.
};

// Starts a private server, and creates it if need be. Throws EnvironmentError.
[[nodiscard]] StoreState inspect_store(const StoreLocation& location);

}  // namespace pawl::store
