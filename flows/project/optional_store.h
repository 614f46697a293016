// Wraps the store for a job that can go on without one.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "flows/project/project.h"

namespace pawl::flows {

class OptionalStore {
 public:
  // The store is not opened until it is used.
  explicit OptionalStore(const Project& project);

  // Calls `action`, and returns true if that went well. If history is off, it does nothing. If the database
  // fails, history is off from then on.
  bool use(const std::function<void(store::Store&)>& action);
  // Stores the run, unless a fork's code measured it. A run that the database fails to take is kept in a file
  // for later.
  void record(const Run& run);
  // Lets a private server stop before anything is timed. `use` opens the store again.
  void close() { store_.reset(); }

  [[nodiscard]] bool is_off() const { return !why_off_.empty(); }
  // Whether a database was there to be used, and failed.
  [[nodiscard]] bool has_failed() const { return !failure_.empty(); }
  // Returns the database's own error. It names hosts and roles, so it is for the log and not for a public
  // report.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  // Returns "History is off: …" for a report, or empty text while history is on.
  [[nodiscard]] std::string note() const;

 private:
  bool attempt(const std::function<void()>& action);

  const Project& project_;
  std::optional<store::Store> store_;
  std::string why_off_;
  std::string failure_;
};

}  // namespace pawl::flows
