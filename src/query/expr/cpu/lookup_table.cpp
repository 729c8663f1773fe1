#include "query/expr/cpu/lookup_table.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "columns/column.hpp"

namespace twinfold::expr {
namespace {

constexpr word is_long_key = word{1} << 63;

}  // namespace

void lookup_table::add_row(std::span<const value> row, const char* digits) {
  columns_.resize(row.size());
  for (std::size_t i = 0; i < row.size() && !is_missing(row[0]); ++i)
    columns_[i].push_back(store_.adopt(row[i], digits));
}

std::size_t lookup_table::bytes() const {
  const std::size_t rows = columns_.empty() ? 0 : columns_[0].size();
  return rows * (columns_.size() * sizeof(value) + 3 * sizeof(slot)) + store_.text_bytes();
}

TWINFOLD_DETAIL_INLINE word lookup_table::code_of(twinfold::bytes key) const {
  const std::size_t size = key.size();
  if (size >= sizeof(word)) return hash_text(key, seed_) | is_long_key;
  // Reads that overlap take all bytes with no loop, and none past the end.
  const auto byte = [&](std::size_t at) { return word{static_cast<unsigned char>(key[at])}; };
  const word text =
      size >= 4 ? copy_object<std::uint32_t>(key.data()) |
                      word{copy_object<std::uint32_t>(key.end() - 4)} << 8 * (size - 4)
      : size != 0 ? byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16
                  : 0;
  return text | (size + 1) << 56;
}

TWINFOLD_DETAIL_INLINE std::size_t lookup_table::place_of(twinfold::bytes key, word code) const {
  for (std::size_t at = first_place(code);; at = (at + 1) & (slots_.size() - 1)) {
    const slot& held = slots_[at];
    if (held.code == 0 ||
        (held.code == code &&
         (code < is_long_key || std::string_view(text_in(columns_[0][held.row])) == std::string_view(key))))
      return at;
  }
}

std::optional<std::string> lookup_table::index() {
  const std::span<const value> keys = columns_.empty() ? std::span<const value>() : columns_[0];
  slots_.resize(std::bit_ceil(2 * keys.size() + 2));
  shift_ = 64 - std::countr_zero(slots_.size());
  std::optional<std::string> repeated;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const std::string_view key = text_in(keys[row]);
    slot& found = slots_[place_of(key, code_of(key))];
    if (found.code != 0 && (!repeated || key < *repeated)) repeated = key;
    found = {code_of(key), row};
  }
  return repeated;
}

void lookup_table::find_rows(std::span<value> keys) const {
  std::array<word, column_batch::most_rows> codes;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    codes[i] = keys[i].scale == text_scale ? code_of(text_in(keys[i])) : 0;
    __builtin_prefetch(&slots_[first_place(codes[i])], 0, 2);
  }
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (codes[i] == 0) continue;
    const slot& found = slots_[place_of(text_in(keys[i]), codes[i])];
    keys[i] = found.code != 0 ? value{found.row, 0, 0} : missing_number();
  }
}

void lookup_table::gather(std::size_t column, std::span<value> rows, value_store& digits) const {
  for (value& row : rows)
    if (has_units(row)) row = digits.adopt_number(columns_[column][row.low], store_.digits());
}

}  // namespace twinfold::expr
