// Defines pawl's exit statuses, and the exceptions that end a command.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

namespace pawl {

enum class ExitStatus {
  passed = 0,
  blocked = 1,
  bad_input = 2,
  environment = 3,
  undecided = 4,
  interrupted = 130
};

// A failure that ends the command. Its text names the place, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

// The user's file, flag or name is wrong.
class InputError : public Error {
 public:
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
  // `place` is such as "pawl.yml:4", and may be empty.
  InputError(const std::string& place, const std::string& message)
      : InputError(place.empty() ? message : place + ": " + message) {}
};

// The database, the network, a build or the machine failed.
class EnvironmentError : public Error {
 public:
  explicit EnvironmentError(const std::string& message) : Error(ExitStatus::environment, message) {}
};

// A signal asked pawl to stop. This is no Error, so that code which goes on after an Error lets it through.
class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace pawl
