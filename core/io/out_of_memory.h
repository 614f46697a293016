// Running out of memory as an error like any other, which names the input that was being read.
#pragma once

#include <string>
#include <string_view>

#include "core/error.h"

namespace pawl {

// While it lives, a lack of memory is put down to the input of that name, which must outlive it.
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

// Call it once, at the start. It also covers a destructor that needs memory, which no handler can.
void watch_for_lack_of_memory();

// For a library that reports the lack with a code.
[[noreturn]] void throw_out_of_memory();

// In the handler of a std::bad_alloc: prints the error, with no need of memory.
[[nodiscard]] ExitStatus report_out_of_memory();

}  // namespace pawl
