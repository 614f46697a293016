// A Session connects to a store as it is, and migrates nothing.
#pragma once

#include <memory>

#include "regress/store/postgres/database.h"
#include "regress/store/server/private_server.h"
#include "regress/store/store.h"

namespace pawl::store {

struct Session {
  // Starts a private server, and creates it if need be.
  explicit Session(const StoreLocation& location)
      : server(location.url ? nullptr : std::make_unique<PrivateServer>(location.home)),
        database(server ? server->address() : external_address(*location.url)) {}

  std::unique_ptr<PrivateServer> server;  // The server must outlive the connection.
  Database database;
};

}  // namespace pawl::store
