#include "core/io/log.h"

#include <cstdio>
#include <string>

#include "core/process/secrets.h"
#include "core/text/text.h"

namespace pawl {
namespace {

void write_message(std::string_view prefix, std::string_view message) {
  std::string text(prefix);
  for (const std::string& line : split(masked(std::string(message)), '\n')) text += printable(line) + '\n';
  std::fputs(text.c_str(), stderr);
}

// A message may quote input of any length. Both ends are kept, as they hold the place and the remedy.
std::string abridged(std::string_view message) {
  constexpr std::size_t kKeptAtEachEnd = 8192;
  if (message.size() <= 2 * kKeptAtEachEnd) return std::string(message);
  return shorten(message, kKeptAtEachEnd).append(message.substr(message.size() - kKeptAtEachEnd));
}

}  // namespace

void inform(std::string_view message) { write_message("", message); }
void warn(std::string_view message) { write_message("warning: ", abridged(message)); }
void report_error(std::string_view message) { write_message("error: ", abridged(message)); }

}  // namespace pawl
