// This file writes and reads the format of `pawl db dump`. The writer and the reader each hold one block at a
// time.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/clock.h"
#include "regress/store/admin/catalog.h"

namespace pawl::store {

struct DumpHeader {
  int schema_version = 0;
  Timestamp time;
  std::vector<TableLayout> tables;
  Sequences sequences;
  bool operator==(const DumpHeader&) const = default;
};

[[nodiscard]] std::string dump_header_text(const DumpHeader& header);
// Throws InputError.
[[nodiscard]] DumpHeader parse_dump_header(std::string text, const std::string& source_name);

using ByteSink = std::function<void(std::string_view)>;
// A source fills some of the buffer and returns how much, which is 0 only at the end.
using ByteSource = std::function<std::size_t(char* buffer, std::size_t size)>;

class DumpWriter {
 public:
  DumpWriter(ByteSink sink, const DumpHeader& header);

  // Call these two for each of the header's tables in turn.
  void add(std::string_view rows);
  void end_table();

 private:
  void write_block(std::string_view content);

  ByteSink sink_;
  std::string checksum_;
};

// A DumpReader gives out a block only after its checksum has matched. It throws InputError.
class DumpReader {
 public:
  DumpReader(ByteSource source, std::string source_name);

  [[nodiscard]] const DumpHeader& header() const { return header_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  // Returns the next piece of the current table, which is valid until the next call. An empty piece ends each
  // table.
  [[nodiscard]] std::string_view next();
  // Reads all that is left, and requires the file to end there.
  void finish();

 private:
  void read_first_line();
  void read_block();
  void read_exactly(std::string& into, std::size_t size);
  [[noreturn]] void refuse(const std::string& fault) const;

  ByteSource source_;
  std::string name_;
  std::size_t offset_ = 0;
  std::string checksum_;
  std::string block_;
  DumpHeader header_;
  std::size_t tables_read_ = 0;
};

}  // namespace pawl::store
