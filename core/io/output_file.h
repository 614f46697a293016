// A file that is written in pieces, and appears only when it is whole.
#pragma once

#include <string>
#include <string_view>

#include "core/io/files.h"

namespace pawl {

// Readers see the old file until `publish`. A pipe or a device is written as it goes. Throws
// EnvironmentError.
class OutputFile {
 public:
  // Makes missing folders.
  explicit OutputFile(const fs::path& file);
  [[nodiscard]] static OutputFile standard_output();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void publish();
  // Publishes the file, and waits for the disk once more, so that a power cut cannot bring the old file back.
  void finish();

 private:
  OutputFile(std::string shown, FileDescriptor output)
      : shown_(std::move(shown)), output_(std::move(output)) {}
  void open_replacement();
  [[noreturn]] void fail() const;

  std::string shown_;
  FileDescriptor output_;
  fs::path replaced_;  // This path is empty if the file is written in place.
  fs::path part_;      // The new file's temporary name, once it has one.
};

}  // namespace pawl
