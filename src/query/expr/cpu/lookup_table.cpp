#include "query/expr/cpu/lookup_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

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
  return rows() * (columns_.size() * (sizeof(value) + sizeof(std::uint32_t)) + 3 * sizeof(slot)) +
         store_.text_bytes();
}

TWINFOLD_DETAIL_INLINE word lookup_table::code_of(twinfold::bytes key) const {
  const std::size_t size = key.size();
  if (size >= sizeof(word)) return hash_text(key, seed_) | is_long_key;
  // Reads that overlap take all bytes with no loop, and none past the end.
  const auto byte = [&](std::size_t at) { return word{static_cast<unsigned char>(key[at])}; };
  const word text = size >= 4
                        ? copy_object<std::uint32_t>(key.data()) |
                              word{copy_object<std::uint32_t>(key.end() - 4)} << 8 * (size - 4)
                    : size != 0 ? byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16
                                : 0;
  return text | (size + 1) << 56;
}

TWINFOLD_DETAIL_INLINE std::size_t lookup_table::place_of(twinfold::bytes key, word code) const {
  for (std::size_t at = first_place(code);; at = (at + 1) & (slots_.size() - 1)) {
    const slot& held = slots_[at];
    if (held.code == 0 || (held.code == code && (code < is_long_key ||
                                                 std::string_view(text_in(columns_[0][held.row])) ==
                                                     std::string_view(key))))
      return at;
  }
}

void lookup_table::encode(std::span<const value> cells, coded_column& coded) {
  constexpr std::size_t most_bytes = 1 << 20;
  constexpr std::uint32_t no_text = UINT32_MAX;
  std::unordered_map<std::string_view, std::uint32_t> places;
  std::vector<std::string_view> texts;
  std::vector<std::uint32_t> codes(cells.size(), no_text);
  for (std::size_t row = 0, size = 0; row < cells.size(); ++row) {
    if (is_missing(cells[row])) continue;
    if (cells[row].scale != text_scale || size > most_bytes) return;
    const auto [place, is_new] = places.try_emplace(text_in(cells[row]), texts.size());
    if (is_new) size += texts.emplace_back(place->first).size() + sizeof(field_span);
    codes[row] = place->second;
  }
  if (texts.empty()) return;
  std::ranges::replace(codes, no_text, static_cast<std::uint32_t>(texts.size()));
  texts.emplace_back();
  coded.codes = std::move(codes);
  coded.texts = coded.packer.pack(texts.size(), [&](std::size_t place) { return texts[place]; });
  coded.texts.dictionary_size = texts.size();
  coded.texts.dictionary_id = 1;  // A computed column never has another.
}

std::optional<std::string> lookup_table::index() {
  coded_.resize(columns_.size());
  for (std::size_t i = 1; i < columns_.size(); ++i) encode(columns_[i], coded_[i]);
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

bool lookup_table::find_rows(std::span<const value> keys, std::int64_t* rows,
                             std::uint8_t* missing) const {
  constexpr std::size_t ahead = 16;
  std::array<word, column_batch::most_rows + ahead> codes;
  for (std::size_t i = 0; i < keys.size(); ++i)
    codes[i] = keys[i].scale == text_scale ? code_of(text_in(keys[i])) : 0;
  std::fill_n(&codes[keys.size()], ahead, 0);
  bool are_all = true;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    __builtin_prefetch(&slots_[first_place(codes[i + ahead])]);
    const slot found = codes[i] == 0 ? slot() : slots_[place_of(text_in(keys[i]), codes[i])];
    rows[i] = static_cast<std::int64_t>(found.row);
    missing[i] = found.code == 0 ? 1 : 0;
    are_all &= found.code != 0;
  }
  return are_all;
}

void lookup_table::gather(std::size_t column, std::span<value> rows, value_store& digits) const {
  for (value& row : rows)
    if (has_units(row)) row = digits.adopt_number(columns_[column][row.low], store_.digits());
}

}  // namespace twinfold::expr
