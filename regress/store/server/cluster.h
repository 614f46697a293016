// The private server's files and processes. The caller keeps other pawl processes from acting meanwhile.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/io/files.h"
#include "regress/store/postgres/address.h"
#include "regress/store/server/server_account.h"

namespace pawl::store {

inline constexpr const char* kServerFolder = "server";  // In the store's folder: the socket and data/.

class Cluster {
 public:
  // Throws EnvironmentError if `store_folder` cannot be opened.
  explicit Cluster(const fs::path& store_folder);

  // The store's folder as people know it; and a short way there, for this process only, that survives a move.
  [[nodiscard]] const fs::path& name() const { return name_; }
  [[nodiscard]] fs::path folder() const;
  [[nodiscard]] int descriptor() const { return folder_.get(); }
  [[nodiscard]] Address address() const;

  // Whether any process of the server is left.
  [[nodiscard]] bool is_alive() const;
  // True once the server takes connections; false once none of it is left.
  [[nodiscard]] bool wait_until_ready() const;
  // Starts a server where none is left, creating its files if need be.
  void start() const;
  // Returns once every process has ended. False if the server is out of reach, in another container.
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
