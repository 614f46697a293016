// The store, for a job that can go on without one.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "flows/project/project.h"

namespace pawl::flows {

class OptionalStore {
 public:
  // Opens nothing yet.
  explicit OptionalStore(const Project& project);

  // Calls `action` unless history is off. If the database fails, history is off from then on, and the
  // result is false too.
  bool use(const std::function<void(store::Store&)>& action);
  // What a fork's code measured is never stored. A run that the database fails to take is kept for later.
  void record(const Run& run);
  // Lets a private server stop, before anything is timed. `use` opens it again.
  void close() { store_.reset(); }

  [[nodiscard]] bool is_off() const { return !why_off_.empty(); }
  // A database was there to be used, and failed.
  [[nodiscard]] bool has_failed() const { return !failure_.empty(); }
  // The database's own error, for the log: it names hosts and roles, which a public report should not.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  // "History is off: …", for a report; empty while it is on.
  [[nodiscard]] std::string note() const;

 private:
  bool attempt(const std::function<void()>& action);

  const Project& project_;
  std::optional<store::Store> store_;
  std::string why_off_;
  std::string failure_;
};

}  // namespace pawl::flows
