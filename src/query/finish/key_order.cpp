#include "query/finish/key_order.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "cluster/collectives.hpp"
#include "engine/sort/sort_key.hpp"
#include "formats/csv/number_style.hpp"

namespace twinfold::detail {
namespace {

/// Digits with no zero in front, and no more than a word holds: nearly every numeric key.
bool is_short_integer(std::string_view cell) {
  if (cell.size() - 1 >= sizeof(word) || cell[0] == '0') return false;
  return bytes_over_nine(load_word(cell.data()) ^ in_every_byte('0')) << (64 - 8 * cell.size()) ==
         0;
}

bool sorts_as_number(std::string_view cell, bytes missing) {
  if (is_short_integer(cell)) return true;
  const number_status status = scan_number(cell).status;
  return status == number_status::valid || status == number_status::missing ||
         is_among_markers(cell, missing);
}

// A number's sort key starts with a mark: negative, zero, positive by magnitude, or missing. Usual
// magnitudes are in the mark. Digits and their end are flipped for a negative number.
constexpr int negative_mark = 1, zero_mark = 2, small_mark = 3, usual_magnitudes = 200;
constexpr int large_mark = small_mark + usual_magnitudes + 1, missing_mark = large_mark + 1;

[[gnu::noinline]] char* write_any_number(char* out, std::string_view cell, bytes missing) {
  const auto put = [&out](int byte) {
    *out = static_cast<char>(byte);
    return ++out;
  };
  number_text number = scan_number(cell);
  if (number.status != number_status::valid || is_among_markers(cell, missing))
    return put(missing_mark);
  if (number.digit_count == 0) return put(zero_mark);
  const int flip = number.negative ? 0xFF : 0;
  const int magnitude = number.exponent + static_cast<int>(number.digit_count);
  if (!number.negative && magnitude > 0 && magnitude <= usual_magnitudes) {
    put(small_mark + magnitude);
  } else {
    put(number.negative ? negative_mark : magnitude > 0 ? large_mark : small_mark);
    put((magnitude + 0x8000) >> 8 ^ flip);
    put((magnitude + 0x8000) ^ flip);
  }
  while (number.digit_count != 0) put(number.take_digit() ^ flip);
  return put(flip);
}

TWINFOLD_DETAIL_INLINE char* write_sortable_number(char* out, std::string_view cell,
                                                   bytes missing) {
  if (!is_short_integer(cell) || !missing.empty()) return write_any_number(out, cell, missing);
  const word digits = load_word(cell.data());
  const word nonzero = (digits ^ in_every_byte('0')) << (64 - 8 * cell.size());
  *out = static_cast<char>(small_mark + cell.size());
  std::memcpy(out + 1, &digits, sizeof digits);
  out += 1 + cell.size() - static_cast<unsigned>(__builtin_clzll(nonzero)) / 8;
  *out = 0;
  return out + 1;
}

/// A cell takes at most its digits and 4 bytes as a number, and twice its size and 1 as text.
std::size_t longest_key(const word* entry, std::size_t cells) {
  return 3 * entry_format::key_size(entry) + 5 * cells;
}

std::vector<std::uint8_t> find_numeric_columns(const group_set& groups, std::size_t key_columns,
                                               bytes missing, const run_scope& scope) {
  std::vector<std::atomic<bool>> has_text(key_columns);
  visit_entries(groups, scope, [&](std::size_t /*worker_index*/) {
    return [&](const word* entry) {
      key_cells cells(entry, groups.format, key_columns);
      bool is_undecided = false;
      for (std::atomic<bool>& found : has_text) {
        if (const std::string_view cell = cells.next(); !found && !sorts_as_number(cell, missing))
          found = true;
        is_undecided = is_undecided || !found;
      }
      return is_undecided;
    };
  });
  std::vector<std::int64_t> texts(has_text.begin(), has_text.end());
  scope.ranks().reduce(texts, communicator::operation::max);
  std::vector<std::uint8_t> numeric(key_columns);
  for (std::size_t i = 0; i < key_columns; ++i) numeric[i] = texts[i] != 0 ? 0 : 1;
  return numeric;
}

}  // namespace

group_order::group_order(const group_set& groups, std::uint32_t key_columns, std::string missing,
                         const run_scope& scope)
    : format_{groups.format, key_columns},
      missing_(std::move(missing)),
      is_numeric_(find_numeric_columns(groups, key_columns, missing_, scope)) {}

void group_order::operator()(const word* entry, byte_buffer& key) const {
  key_cells cells = format_.cells(entry);
  char* out = key.room_for(longest_key(entry, is_numeric_.size()));
  for (const std::uint8_t is_numeric : is_numeric_) {
    const std::string_view cell = cells.next();
    if (is_numeric != 0) out = write_sortable_number(out, cell, missing_);
    out = write_sortable(out, cell);
  }
  key.keep_to(out);
}

bool group_order::append_column(const word* entry, std::size_t column, byte_buffer& key) const {
  key_cells cells = format_.cells(entry);
  for (std::size_t i = 0; i < column; ++i) cells.next();
  const std::string_view cell = cells.next();
  const bool is_numeric = is_numeric_[column] != 0;
  char* start = key.room_for(longest_key(entry, 1));
  key.keep_to(
      write_sortable(is_numeric ? write_sortable_number(start, cell, missing_) : start, cell));
  return !is_numeric || *start != static_cast<char>(missing_mark);
}

}  // namespace twinfold::detail
