#include "columns/cpu/coders.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "columns/cpu/readers.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t cached_bytes = 256 << 10;  // A table past this is worth prefetching from.
constexpr std::size_t longest_short_text = 15;

/// By a short text's size, the bits of its two words.
constexpr auto short_text_masks = [] {
  std::array<std::array<word, 2>, longest_short_text + 2> masks{};
  for (std::size_t size = 0; size <= longest_short_text; ++size)
    for (std::size_t i = 0; i < size; ++i) masks[size][i / 8] |= word{0xFF} << i % 8 * 8;
  return masks;
}();

}  // namespace

// A small table is kept sparse, since nearly every key is then in its first slot.
template <class Key>
void code_table<Key>::reserve(std::size_t count) {
  count += keys.size();
  const std::size_t wanted = std::max({std::min(32 * count, std::size_t{16} << 10),
                                       std::min(8 * count, std::size_t{512} << 10), 2 * count});
  if (wanted <= slots_.size()) return;
  slots_.assign(std::bit_ceil(wanted) * (wanted > 1024 && wanted < (1 << 20) ? 2 : 1), 0);
  shift_ = 64 - std::countr_zero(slots_.size());
  for (std::uint32_t code = 1; code < keys.size(); ++code)
    probe(keys[code], [](std::uint32_t /*code*/) { return false; }) = code;
}

template <class Key>
TWINFOLD_DETAIL_INLINE std::uint32_t& code_table<Key>::probe(const Key& wanted, auto&& is_same) {
  for (std::size_t at = wanted.hash(seed_) >> shift_;; at = (at + 1) & (slots_.size() - 1))
    if (std::uint32_t& code = slots_[at];
        code == 0 || (keys[code].difference(wanted) == 0 && is_same(code)))
      return code;
}

template <class Key>
void code_table<Key>::try_first_slots(const Key* wanted, std::size_t rows, std::uint32_t* codes) {
  reserve(1);
  const std::uint32_t* const slots = slots_.data();
  const Key* const held = keys.data();
  const word seed = seed_;
  const unsigned shift = shift_;
  const auto if_same = [=](std::size_t row, std::uint32_t code) {
    return code & (0 - static_cast<std::uint32_t>(held[code].difference(wanted[row]) == 0));
  };
  if (bytes() <= cached_bytes) {
    for (std::size_t row = 0; row < rows; ++row)
      codes[row] = if_same(row, slots[wanted[row].hash(seed) >> shift]);
    return;
  }
  for (std::size_t row = 0; row < rows; ++row)
    __builtin_prefetch(
        slots + (codes[row] = static_cast<std::uint32_t>(wanted[row].hash(seed) >> shift)), 0, 2);
  for (std::size_t row = 0; row < rows; ++row)
    __builtin_prefetch(held + (codes[row] = slots[codes[row]]), 0, 2);
  for (std::size_t row = 0; row < rows; ++row) codes[row] = if_same(row, codes[row]);
}

void integer_coder::code(const std::int64_t* values, std::span<const std::uint32_t> nulls,
                         bool has_null_code, const coding& out) {
  std::uint32_t* const codes = out.codes;
  if (is_direct_) {
    const std::uint32_t* const direct = direct_.data();
    for (std::size_t row = 0, span = direct_.size(), base = base_, rows = out.rows; row < rows;
         ++row) {
      const word place = static_cast<word>(values[row]) - base;
      codes[row] = place < span ? direct[place] : 0;
    }
  } else {
    table_.try_first_slots(reinterpret_cast<const key*>(values), out.rows, codes);
    if (null_code_ != 0) std::replace(codes, codes + out.rows, null_code_, std::uint32_t{0});
  }
  for (const std::uint32_t row : nulls) codes[row] = ~std::uint32_t{0};
  for_each_uncoded(codes, out.rows, [&](std::uint32_t row) {
    codes[row] = add(static_cast<word>(values[row]), row, out);
  });

  if (has_null_code && !nulls.empty() && null_code_ == 0 && out.added != nullptr) {
    null_code_ = static_cast<std::uint32_t>(table_.keys.size());
    table_.keys.push_back(key::none());  // It only takes up the code.
    out.added->push_back(nulls[0]);
  }
  for (const std::uint32_t row : nulls) codes[row] = null_code_;
}

std::uint32_t integer_coder::add(word value, std::uint32_t row, const coding& out) {
  if (is_direct_ && value - base_ >= direct_.size()) {
    if (out.added == nullptr) return 0;
    cover(value);
  }
  if (!is_direct_) table_.reserve(1);
  std::uint32_t& code =
      is_direct_ ? direct_[value - base_]
                 : table_.probe({value}, [&](std::uint32_t found) { return found != null_code_; });
  if (code != 0 || out.added == nullptr) return code;
  code = static_cast<std::uint32_t>(table_.keys.size());
  table_.keys.push_back({value});
  out.added->push_back(row);
  return code;
}

// With room to either side, so that it is seldom rebuilt.
void integer_coder::cover(word value) {
  auto least = static_cast<std::int64_t>(value);
  auto most = least;
  for (std::uint32_t code = 1; code < table_.keys.size(); ++code) {
    if (code == null_code_) continue;
    least = std::min(least, static_cast<std::int64_t>(table_.keys[code].value));
    most = std::max(most, static_cast<std::int64_t>(table_.keys[code].value));
  }
  const word span = static_cast<word>(most) - static_cast<word>(least);
  if (span >= widest_span_) {
    is_direct_ = false;
    direct_ = {};
    return;
  }
  const word margin = span / 4 + 64;
  base_ = static_cast<word>(least) - margin;
  direct_.assign(span + 2 * margin, 0);
  for (std::uint32_t code = 1; code < table_.keys.size(); ++code)
    if (code != null_code_) direct_[table_.keys[code].value - base_] = code;
}

/// Returns the number of long texts.
std::size_t text_coder::read_keys(const column_view& column, std::size_t rows) {
  wanted_.resize(rows);
  long_rows_.resize(rows);
  key* const wanted = wanted_.data();
  const char* const values = column.values;
  const std::size_t width = column.width;
  word any_long = 0;
  const auto put = [&](std::size_t row, const char* text, std::size_t size) {
    const bool is_long = size > longest_short_text;
    const auto [low, high] = short_text_masks[std::min(size, longest_short_text + 1)];
    wanted[row] = {load_word(text) & low,
                   (load_word(text + 8) & high) | size << 56 | word{is_long} << 63};
    any_long |= size / (longest_short_text + 1);
  };
  const auto offset_at = [&](std::size_t row) { return load_signed(values + row * width, width); };
  const bool is_plain = !column.is_dictionary();

  if (is_plain && column.stored == storage::viewed_text) {
    for (std::size_t row = 0; row < rows; ++row) {
      const char* view = values + 16 * row;
      __builtin_prefetch(view + 16 * column_batch::most_rows, 0, 2);
      const word size = load_as<std::uint32_t>(view);
      const word is_long = (column_view::longest_in_view - size) & word{1} << 63;
      wanted[row] = {load_word(view + 4), load_as<std::uint32_t>(view + 12) | size << 56 | is_long};
      any_long |= is_long;
    }
  } else if (is_plain && column.stored == storage::spanned_text) {
    for (std::size_t row = 0; row < rows; ++row) {
      const auto [begin, end] = load_as<field_span>(values + row * width);
      put(row, column.text + begin, end - begin);
    }
  } else if (is_plain && column.stored == storage::offset_text &&
             column.text_end - column.text - offset_at(rows) >= 16) {
    for (std::size_t row = 0; row < rows; ++row) {
      const char* text = column.text + offset_at(row);
      __builtin_prefetch(text + 4096, 0, 2);
      put(row, text, static_cast<std::size_t>(offset_at(row + 1) - offset_at(row)));
    }
  } else {
    with_cells(column, [&](auto cell_at) {
      for (std::size_t row = 0; row < rows; ++row) {
        const twinfold::bytes cell = cell_at(row);
        char copy[16] = {};
        if (cell.size() <= longest_short_text) std::ranges::copy(cell, copy);
        put(row, copy, cell.size());
      }
    });
  }
  std::uint32_t* const listed = long_rows_.data();
  for (const std::uint32_t row : std::span(listed, list_nulls(column, rows, listed)))
    wanted[row] = {0, null_mark};
  if (any_long == 0) return 0;

  std::size_t count = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    listed[count] = row;
    count += wanted[row].high >> 63;
  }
  cells_.resize(rows);
  with_cells(column, [&](auto cell_at) {
    for (const std::uint32_t row : std::span(listed, count)) {
      const twinfold::bytes cell = cells_[row] = cell_at(row);
      __builtin_prefetch(cell.data() + 4096, 0, 2);
      wanted[row] = {cell.size() <= longest_ ? hash_text(cell, seed_) : 0, long_mark | cell.size()};
    }
  });
  return count;
}

TWINFOLD_DETAIL_INLINE bool text_coder::holds(std::uint32_t code, twinfold::bytes text) const {
  const char* held = long_texts_.data() + starts_[code];
  const std::size_t size = text.size();
  if (size > 32) return std::memcmp(held, text.data(), size) == 0;
  word difference = 0;
  const std::size_t step = size >= 16 ? 8 : 0;
  for (const std::size_t at : {std::size_t{0}, step, size - 8 - step, size - 8})
    difference |= load_word(held + at) ^ load_word(text.data() + at);
  return difference == 0;
}

void text_coder::code(const column_view& column, const coding& out) {
  const std::size_t long_count = read_keys(column, out.rows);
  const std::span long_rows(long_rows_.data(), long_count);
  std::uint32_t* const codes = out.codes;
  table_.try_first_slots(wanted_.data(), out.rows, codes);
  if (long_texts_.bytes() > cached_bytes)
    for (const std::uint32_t row : long_rows) __builtin_prefetch(&long_texts_[starts_[codes[row]]]);
  for (const std::uint32_t row : long_rows)
    if (codes[row] != 0 && !holds(codes[row], cells_[row])) codes[row] = 0;

  for_each_uncoded(codes, out.rows, [&](std::uint32_t row) {
    const key wanted = wanted_[row];
    if (wanted.is_long() && cells_[row].size() > longest_) return;
    if (out.added != nullptr) table_.reserve(1);
    std::uint32_t& code = table_.probe(wanted, [&](std::uint32_t found) {
      return !wanted.is_long() || holds(found, cells_[row]);
    });
    if (code == 0 && out.added != nullptr) {
      code = static_cast<std::uint32_t>(table_.keys.size());
      table_.keys.push_back(wanted);
      out.added->push_back(row);
      if (wanted.is_long()) {
        if (starts_.size() == 0) starts_.push_back(0);
        starts_.resize(code + 1);
        starts_[code] = static_cast<std::uint32_t>(long_texts_.size());
        std::ranges::copy(cells_[row], long_texts_.extend(cells_[row].size()));
      }
    }
    codes[row] = code;
  });
}

}  // namespace twinfold::detail
