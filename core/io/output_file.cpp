#include "core/io/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <random>

#include "core/error.h"
#include "core/io/fd_write.h"

namespace pawl {
namespace {

fs::path containing_folder(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

// Follows links to the name that the new file replaces. The result is empty for a pipe, a device, and an open
// file such as /dev/stdout.
fs::path name_to_replace(fs::path file) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && fs::is_symlink(file, ignored); ++links) {
    struct statfs system {};
    if (statfs(containing_folder(file).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) return {};
    file = file.parent_path() / fs::read_symlink(file, ignored);
  }
  const fs::file_status existing = fs::symlink_status(file, ignored);
  return fs::exists(existing) && !fs::is_regular_file(existing) ? fs::path() : file;
}

fs::path part_beside(const fs::path& file) {
  return containing_folder(file) / fmt::format(".pawl-{:08x}.part", std::random_device()());
}

}  // namespace

OutputFile::OutputFile(const fs::path& file) : shown_(file.string()) {
  std::error_code told_by_open;
  fs::create_directories(containing_folder(file), told_by_open);
  replaced_ = name_to_replace(file);
  if (replaced_.empty()) {
    output_ = FileDescriptor(open(file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  } else {
    open_replacement();
  }
  if (!output_.is_open()) fail();
}

OutputFile OutputFile::standard_output() {
  return {"standard output", FileDescriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))};
}

OutputFile::~OutputFile() {
  if (!part_.empty()) unlink(part_.c_str());
}

void OutputFile::open_replacement() {
  // A file with no name leaves nothing behind if pawl is killed, but not every file system has such files.
  output_ =
      FileDescriptor(open(containing_folder(replaced_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (!output_.is_open() || access("/proc/self/fd", F_OK) != 0) {
    part_ = part_beside(replaced_);
    output_ = FileDescriptor(open(part_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  struct stat old {};
  if (output_.is_open() && stat(replaced_.c_str(), &old) == 0)
    fchmod(output_.get(), old.st_mode & ACCESSPERMS);
}

void OutputFile::write(std::string_view bytes) {
  if (!append_all_or_nothing(output_.get(), bytes)) fail();
}

void OutputFile::publish() {
  if (replaced_.empty()) return;
  if (fsync(output_.get()) != 0) fail();
  if (part_.empty()) {
    const std::string unnamed = fmt::format("/proc/self/fd/{}", output_.get());
    const auto name_it = [&](const fs::path& name) {
      return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    if (!name_it(replaced_)) {
      part_ = part_beside(replaced_);
      if (!name_it(part_)) fail();
    }
  }
  if (!part_.empty() && rename(part_.c_str(), replaced_.c_str()) != 0) fail();
  part_.clear();
}

void OutputFile::finish() {
  publish();
  if (replaced_.empty()) return;
  const FileDescriptor folder(open(containing_folder(replaced_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.is_open()) fsync(folder.get());
}

void OutputFile::fail() const {
  throw EnvironmentError(fmt::format("cannot write {}: {}; choose a writable place with free space", shown_,
                                     system_error_text()));
}

}  // namespace pawl
