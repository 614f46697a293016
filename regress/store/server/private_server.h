// A PrivateServer is one process's share in the private server under a home. The server runs while any
// process holds a share.
#pragma once

#include <optional>
#include <string>

#include "core/process/cleanup_on_death.h"
#include "regress/store/server/cluster.h"
#include "regress/store/store.h"

namespace pawl::store {

class PrivateServer {
 public:
  explicit PrivateServer(const fs::path& home);
  PrivateServer(const PrivateServer&) = delete;
  PrivateServer& operator=(const PrivateServer&) = delete;
  ~PrivateServer();

  [[nodiscard]] Address address() const { return cluster_.address(); }

  // Keeps the server up until stop_private_store, and returns its URL.
  [[nodiscard]] std::string keep_running();

 private:
  void leave() noexcept;

  Cluster cluster_;
  FileDescriptor share_;
  std::optional<CleanupOnDeath> cleanup_;  // This calls leave() if the process is killed.
};

}  // namespace pawl::store
