#include "columns/cpu/plain_dates.hpp"

#include "columns/cpu/readers.hpp"
#include "columns/date_time.hpp"

namespace twinfold::detail {

bool read_plain_dates(const column_view& column, std::size_t rows, std::int64_t* days) {
  constexpr std::size_t date_size = 10;
  constexpr word dashes = word{'-'} << 32 | word{'-'} << 56;
  constexpr word dash_bytes = word{0xFF} << 32 | word{0xFF} << 56;
  bool are_all = true;
  with_cells(column, [&](auto cell_at) {
    for (std::size_t row = 0; row < rows && are_all; ++row) {
      const bytes cell = cell_at(row);
      if (cell.size() != date_size) return void(are_all = false);
      const word start = copy_object<word>(cell.data());
      const word digits = ((start & 0xFFFFFFFF) | (start >> 40 & 0xFFFF) << 32 |
                           word{copy_object<std::uint16_t>(cell.data() + 8)} << 48) ^
                          in_every_byte('0');
      const word pairs = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
      const auto pair = [=](int index) { return static_cast<int>(pairs >> 16 * index & 0xFF); };
      const date_time date{100 * pair(0) + pair(1), pair(2), pair(3)};
      are_all = (start & dash_bytes) == dashes && bytes_over_nine(digits) == 0 &&
                date.month >= 1 && date.month <= 12 && date.day >= 1 &&
                (date.day <= 28 || date.day <= date.days_in_month());
      days[row] = date.days_after_1970();
    }
  });
  return are_all;
}

}  // namespace twinfold::detail
