// Reports a lack of memory as an ordinary error, which names the input that was being read.
#pragma once

#include <string>
#include <string_view>

#include "core/error.h"

namespace pawl {

// While a ReadingInput lives, a lack of memory is blamed on the input `name`, which must outlive it.
class ReadingInput {
 public:
  explicit ReadingInput(const std::string& name);
  explicit ReadingInput(std::string&&) = delete;
  ReadingInput(const ReadingInput&) = delete;
  ReadingInput& operator=(const ReadingInput&) = delete;
  ~ReadingInput();

 private:
  std::string_view outer_;
};

// Installs the handlers; call it once, at the start. They also cover a destructor that runs out of memory,
// which no catch block can.
void watch_for_lack_of_memory();

// Throws as a failed `new` does, for a library that reports a lack of memory with a code.
[[noreturn]] void throw_out_of_memory();

// Prints the error for a std::bad_alloc that was caught, and needs no memory to do so.
[[nodiscard]] ExitStatus report_out_of_memory();

}  // namespace pawl
