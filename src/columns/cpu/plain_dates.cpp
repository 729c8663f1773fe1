#include "columns/cpu/plain_dates.hpp"

#include "columns/cpu/readers.hpp"
#include "columns/date_time.hpp"

namespace twinfold::detail {
namespace {

struct month_facts {
  unsigned days;
  unsigned days_from_march;
};
// The first is for what is no month.
constexpr month_facts months[] = {{0, 0},    {31, 306}, {28, 337}, {31, 0},   {30, 31},
                                  {31, 61},  {30, 92},  {31, 122}, {31, 153}, {30, 184},
                                  {31, 214}, {30, 245}, {31, 275}};
constexpr int days_to_1970 = 719469 + 146097;  // From the day before March of the year -400.

}  // namespace

bool read_plain_dates(const column_view& column, std::size_t rows, std::int64_t* days) {
  constexpr std::size_t date_size = 10;
  constexpr word dashes = word{'-'} << 32 | word{'-'} << 56;
  constexpr word dash_bytes = word{0xFF} << 32 | word{0xFF} << 56;
  bool are_all = true;
  with_cells(column, [&](auto cell_at) {
    for (std::size_t row = 0; row < rows; ++row) {
      const bytes cell = cell_at(row);
      if (cell.size() != date_size) return void(are_all = false);
      const word start = copy_object<word>(cell.data());
      const word digits = ((start & 0xFFFFFFFF) | (start >> 40 & 0xFFFF) << 32 |
                           word{copy_object<std::uint16_t>(cell.data() + 8)} << 48) ^
                          in_every_byte('0');
      const word pairs = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
      const auto pair = [=](int index) { return static_cast<int>(pairs >> 16 * index & 0xFF); };
      const int year = 100 * pair(0) + pair(1);
      const int month = pair(2) <= 12 ? pair(2) : 0;
      const int day = pair(3);
      if ((start & dash_bytes) != dashes || bytes_over_nine(digits) != 0 ||
          static_cast<unsigned>(day - 1) >= months[month].days) [[unlikely]] {
        const bool is_leap_day = (start & dash_bytes) == dashes && bytes_over_nine(digits) == 0 &&
                                 month == 2 && day == 29 &&
                                 date_time{year, 2}.days_in_month() == 29;
        if (!is_leap_day) return void(are_all = false);
      }
      // A year that starts in March has its leap day last. 400 more keep it from being negative.
      const auto years = static_cast<unsigned>(year + 400 - (month <= 2 ? 1 : 0));
      days[row] = std::int64_t{365 * years + years / 4 - years / 100 + years / 400 +
                               months[month].days_from_march} +
                  day - days_to_1970;
    }
  });
  return are_all;
}

}  // namespace twinfold::detail
