#include "core/io/fd_write.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>

#include "core/process/interrupt.h"
#include "core/results/units.h"

namespace pawl {
namespace {

// Removes from `content` what has been written.
bool write_out(int descriptor, std::string_view& content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR && errno != EAGAIN) return false;
    if (written > 0) content.remove_prefix(written);
    // A parent may have made the pipe non-blocking.
    for (pollfd room{descriptor, POLLOUT, 0}; !content.empty() && poll(&room, 1, 100) <= 0;)
      throw_if_interrupted();
  }
  return true;
}

}  // namespace

bool write_all(int descriptor, std::string_view content) { return write_out(descriptor, content); }

bool append_all_or_nothing(int descriptor, std::string_view content) {
  struct stat before {};
  const bool is_file = fstat(descriptor, &before) == 0 && S_ISREG(before.st_mode);
  std::string_view rest = content;
  if (write_out(descriptor, rest)) return true;
  const int cause = errno;
  struct stat after {};
  const auto written = static_cast<off_t>(content.size() - rest.size());
  // The partial write stays if another process has written meanwhile, as cutting would lose its bytes.
  if (is_file && fstat(descriptor, &after) == 0 && after.st_size == before.st_size + written &&
      ftruncate(descriptor, before.st_size) == 0) {
    lseek(descriptor, before.st_size, SEEK_SET);
  }
  errno = cause;
  return false;
}

std::optional<std::string> lack_of_space(const fs::path& folder) {
  // This much holds a new PostgreSQL cluster and two segments of its log.
  constexpr std::uintmax_t kEnough = std::uintmax_t{64} << 20;
  std::error_code unknown;
  const std::uintmax_t available = fs::space(folder, unknown).available;
  if (unknown || available >= kEnough) return std::nullopt;
  return fmt::format("its disk has only {} free", format_value(static_cast<double>(available), "B"));
}

}  // namespace pawl
