#include "core/io/out_of_memory.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

namespace pawl {
namespace {

thread_local std::string_view input_being_read;
// The input's name is copied here, because the original is gone by the time of the report.
thread_local std::array<char, 512> blamed_input{};
std::terminate_handler earlier_terminate = nullptr;

[[noreturn]] void terminate_plainly() {
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    std::_Exit(static_cast<int>(report_out_of_memory()));
  } catch (...) {
    earlier_terminate();
  }
  std::abort();
}

}  // namespace

ReadingInput::ReadingInput(const std::string& name) : outer_(input_being_read) {
  if (!name.empty()) input_being_read = name;
}

ReadingInput::~ReadingInput() { input_being_read = outer_; }

void watch_for_lack_of_memory() {
  std::set_new_handler(throw_out_of_memory);
  earlier_terminate = std::set_terminate(terminate_plainly);
}

void throw_out_of_memory() {
  const std::string_view name = input_being_read.substr(0, blamed_input.size() - 1);
  // printable() needs memory, so a cruder filter makes the name safe.
  const auto is_unsafe = [](unsigned char byte) { return byte < ' ' || byte > '~' || byte == '#'; };
  *std::replace_copy_if(name.begin(), name.end(), blamed_input.begin(), is_unsafe, '?') = '\0';
  throw std::bad_alloc();
}

ExitStatus report_out_of_memory() {
  constexpr const char* kMoreMemory = "give pawl more memory (see `ulimit -v`, and a container's limit)";
  if (blamed_input.front() == '\0') {
    std::fprintf(stderr, "error: out of memory; select fewer cases, or %s\n", kMoreMemory);
    return ExitStatus::environment;
  }
  std::fprintf(stderr, "error: %s: out of memory while reading it; split it, or %s\n", blamed_input.data(),
               kMoreMemory);
  return ExitStatus::bad_input;
}

}  // namespace pawl
