#include "regress/store/postgres/copy_rows.h"

#include <string_view>

namespace pawl::store {

void copy_rows(Transaction& transaction, const std::string& target, std::size_t count,
               const std::function<void(std::size_t, CopyRows&)>& add_rows) {
  using namespace std::string_view_literals;
  // The header has COPY's signature, no flags and no extension.
  constexpr std::string_view kHeader = "PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0"sv;
  constexpr std::string_view kTrailer = "\xFF\xFF";
  constexpr std::size_t kPieceBytes = std::size_t{1} << 15;
  if (count == 0) return;
  CopyRows rows;
  std::size_t next = 0;
  transaction.copy_in("COPY " + target + " FROM STDIN (FORMAT binary)", [&]() -> std::string_view {
    if (next == count) return {};
    rows.bytes_ = next == 0 ? kHeader : "";
    while (next < count && rows.bytes_.size() < kPieceBytes) add_rows(next++, rows);
    if (next == count) rows.bytes_ += kTrailer;
    return rows.bytes_;
  });
}

}  // namespace pawl::store
