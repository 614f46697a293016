// A Cluster is the private server's files and processes. The caller keeps other pawl processes away while it
// acts on them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/io/files.h"
#include "regress/store/postgres/address.h"
#include "regress/store/server/server_account.h"

namespace pawl::store {

inline constexpr const char* kServerFolder = "server";  // This holds the socket and data/.

class Cluster {
 public:
  // Throws EnvironmentError if `store_folder` cannot be opened.
  explicit Cluster(const fs::path& store_folder);

  // name() is the store's folder as people know it. folder() is a short path to it that survives a move, but
  // works only in this process.
  [[nodiscard]] const fs::path& name() const { return name_; }
  [[nodiscard]] fs::path folder() const;
  [[nodiscard]] int descriptor() const { return folder_.get(); }
  [[nodiscard]] Address address() const;

  // Whether any process of the server is left.
  [[nodiscard]] bool is_alive() const;
  // Waits, and returns true once the server takes connections, or false once none of its processes is left.
  [[nodiscard]] bool wait_until_ready() const;
  // Starts the server, and creates its files if need be. No process of an earlier server may be left.
  void start() const;
  // Returns true once every process has ended, or false if the server is out of reach in another container.
  [[nodiscard]] bool stop() const;

 private:
  void create(const fs::path& programs, const ServerAccount& account) const;
  void clear_leftovers() const;
  void run(const fs::path& program, const std::vector<std::string>& arguments,
           const ServerAccount& account) const;
  [[nodiscard]] std::optional<pid_t> listener() const;
  [[nodiscard]] FileDescriptor open_server_folder() const;

  fs::path name_;
  FileDescriptor folder_;
};

}  // namespace pawl::store
