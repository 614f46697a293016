// This file writes rows in the binary format of COPY, which is the cheapest way into a table.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "regress/store/postgres/database.h"

namespace pawl::store {

// Each value must have its column's exact type, as for a parameter.
class CopyRows {
 public:
  template <typename... Values>
  void add(const Values&... values) {
    append_big_endian(bytes_, sizeof...(values), 2);
    (append_field(bytes_, encode(values)), ...);
  }

 private:
  friend void copy_rows(Transaction&, const std::string&, std::size_t,
                        const std::function<void(std::size_t, CopyRows&)>&);
  std::string bytes_;
};

// Calls `add_rows` for each number below `count`. The server stores the first rows while the rest are made.
// `target` is a table with its columns.
void copy_rows(Transaction& transaction, const std::string& target, std::size_t count,
               const std::function<void(std::size_t, CopyRows&)>& add_rows);

}  // namespace pawl::store
