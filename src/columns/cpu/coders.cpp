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

using word_pair = word __attribute__((vector_size(16)));

struct short_text_form {
  word_pair kept;
  word_pair added;
};

/// By a text's size: the bits of it that are in its key, and the rest of that. The last is for long
/// ones.
constexpr auto short_text_forms = [] {
  std::array<short_text_form, longest_short_text + 2> forms{};
  for (std::size_t size = 0; size <= longest_short_text; ++size) {
    const uint128 kept = (uint128{1} << 8 * size) - 1;
    forms[size] = {word_pair{static_cast<word>(kept), static_cast<word>(kept >> 64)},
                   word_pair{0, size << 56}};
  }
  forms.back().added = word_pair{~word{0}, ~word{0}};
  return forms;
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
  for (std::uint32_t code = 1; code < keys.size(); ++code)
    probe(keys[code], [](std::uint32_t /*code*/) { return false; }) = code;
}

template <class Key>
TWINFOLD_DETAIL_INLINE std::uint32_t& code_table<Key>::probe(const Key& wanted, auto&& is_same) {
  for (std::size_t at = wanted.hash(seed_) >> 32 & (slots_.size() - 1);;
       at = (at + 1) & (slots_.size() - 1))
    if (std::uint32_t& code = slots_[at];
        code == 0 || (keys[code].difference(wanted) == 0 && is_same(code)))
      return code;
}

template <class Key>
void code_table<Key>::try_first_slots(const char* wanted, std::size_t rows, std::uint32_t* codes) {
  reserve(1);
  const std::uint32_t* const slots = slots_.data();
  const Key* const held = keys.data();
  const word seed = seed_;
  const auto mask = static_cast<std::uint32_t>(slots_.size() - 1);
  const auto key_at = [=](std::size_t row) { return copy_object<Key>(wanted + row * sizeof(Key)); };
  const auto slot_of = [=](const Key& key) {
    return static_cast<std::uint32_t>(key.hash(seed) >> 32) & mask;
  };
  const auto for_each_line = [=](auto&& visit) {
    constexpr std::size_t step = 64 / sizeof(Key);
    std::size_t row = 0;
    for (; row + step <= rows; row += step) {
      __builtin_prefetch(wanted + (rows + row) * sizeof(Key), 0, 2);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < step; ++i) visit(row + i);
    }
    for (; row < rows; ++row) visit(row);
  };
  const auto if_same = [=](std::uint32_t code, const Key& key) {
    return code & (0 - static_cast<std::uint32_t>(held[code].difference(key) == 0));
  };
  if (bytes() <= cached_bytes) {
    return for_each_line([=](std::size_t row) {
      const Key key = key_at(row);
      codes[row] = if_same(slots[slot_of(key)], key);
    });
  }
  for_each_line([=](std::size_t row) {
    __builtin_prefetch(slots + (codes[row] = slot_of(key_at(row))), 0, 2);
  });
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row)
    __builtin_prefetch(held + (codes[row] = slots[codes[row]]), 0, 2);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) codes[row] = if_same(codes[row], key_at(row));
}

void integer_coder::code(const std::int64_t* values, std::span<const std::uint32_t> nulls,
                         bool has_null_code, const coding& out) {
  std::uint32_t* const codes = out.codes;
  if (is_direct_) {
    if (direct_.size() == 0) direct_.push_back(0);
    look_up_offsets(values, out.rows, base_, direct_.data(), direct_.size() - 1, codes);
  } else {
    table_.try_first_slots(reinterpret_cast<const char*>(values), out.rows, codes);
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
  if (is_direct_ && value - base_ >= direct_.size() - 1) {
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
  direct_.assign(span + 2 * margin + 1, 0);
  for (std::uint32_t code = 1; code < table_.keys.size(); ++code)
    if (code != null_code_) direct_[table_.keys[code].value - base_] = code;
}

const char* text_coder::read_short_keys(const column_view& column, std::size_t rows) {
  const bool is_plain = !column.is_dictionary();
  const bool has_views = is_plain && column.stored == storage::viewed_text;
  if (has_views && !column.may_have_nulls()) return column.values;
  wanted_.resize(rows);
  key* const wanted = wanted_.data();
  const char* const values = column.values;
  const char* const all_text = column.text;
  const std::size_t width = column.width;
  const auto put = [=](std::size_t row, const char* text, std::size_t size) {
    const auto& [kept, added] = short_text_forms[std::min(size, longest_short_text + 1)];
    const word_pair made = (copy_object<word_pair>(text) & kept) | added;
    std::memcpy(wanted + row, &made, sizeof made);
  };
  const auto offset_at = [=](std::size_t row) { return load_signed(values + row * width, width); };

  if (has_views) {
    std::memcpy(wanted, values, rows * sizeof(key));
  } else if (is_plain && column.stored == storage::spanned_text) {
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row) {
      const auto& [begin, end] = *reinterpret_cast<const field_span*>(values + row * width);
      put(row, all_text + begin, end - begin);
    }
  } else if (is_plain && column.stored == storage::offset_text &&
             column.text_end - all_text - offset_at(rows) >= 16) {
    for (std::size_t row = 0; row < rows; ++row) {
      const char* text = all_text + offset_at(row);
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
  std::uint32_t* const nulls = long_rows_.data();
  for (const std::uint32_t row : std::span(nulls, list_nulls(column, rows, nulls)))
    wanted[row] = key::null();
  return reinterpret_cast<const char*>(wanted);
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

TWINFOLD_DETAIL_INLINE std::uint32_t text_coder::find_or_add(key wanted, twinfold::bytes long_text,
                                                             std::uint32_t row, const coding& out) {
  if (out.added != nullptr) table_.reserve(1);
  std::uint32_t& code = table_.probe(
      wanted, [&](std::uint32_t found) { return long_text.empty() || holds(found, long_text); });
  if (code != 0 || out.added == nullptr) return code;
  code = static_cast<std::uint32_t>(table_.keys.size());
  table_.keys.push_back(wanted);
  out.added->push_back(row);
  if (!long_text.empty()) {
    if (starts_.size() == 0) starts_.push_back(0);
    starts_.resize(code + 1);
    starts_[code] = static_cast<std::uint32_t>(long_texts_.size());
    std::ranges::copy(long_text, long_texts_.extend(long_text.size()));
  }
  return code;
}

void text_coder::code_long_texts(const column_view& column, std::span<const std::uint32_t> rows,
                                 const coding& out) {
  const std::size_t count = rows.size();
  wanted_.resize(count);
  cells_.resize(count);
  long_codes_.resize(count);
  key* const wanted = wanted_.data();
  twinfold::bytes* const cells = cells_.data();
  std::uint32_t* const found = long_codes_.data();
  with_cells(column, [&](auto cell_at) {
    for (std::size_t i = 0; i < count; ++i) {
      const twinfold::bytes cell = cells[i] = cell_at(rows[i]);
      __builtin_prefetch(cell.data() + 4096, 0, 2);
      wanted[i] = key::of_long(cell.size(), cell.size() <= longest_ ? hash_text(cell, seed_) : 0);
    }
  });
  table_.try_first_slots(reinterpret_cast<const char*>(wanted), count, found);
  if (long_texts_.bytes() > cached_bytes)
    for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(&long_texts_[starts_[found[i]]]);
  for (std::size_t i = 0; i < count; ++i) {
    if (found[i] != 0 && holds(found[i], cells[i])) [[likely]]
      out.codes[rows[i]] = found[i];
    else if (cells[i].size() <= longest_)
      out.codes[rows[i]] = find_or_add(wanted[i], cells[i], rows[i], out);
  }
}

// All rows are first looked up as if they were short. A long one shows itself by finding no code.
void text_coder::code(const column_view& column, const coding& out) {
  long_rows_.resize(out.rows);
  const char* const keys = read_short_keys(column, out.rows);
  table_.try_first_slots(keys, out.rows, out.codes);
  const bool has_views = column.stored == storage::viewed_text && !column.is_dictionary();
  std::uint32_t* const long_rows = long_rows_.data();
  std::size_t long_count = 0;
  for_each_uncoded(out.codes, out.rows, [&](std::uint32_t row) {
    const auto wanted = copy_object<key>(keys + row * sizeof(key));
    if (has_views ? static_cast<std::int32_t>(wanted.low) > int{column_view::longest_in_view}
                  : wanted.low == ~word{0} && wanted.high == ~word{0})
      long_rows[long_count++] = row;
    else
      out.codes[row] = find_or_add(wanted, {}, row, out);
  });
  if (long_count != 0) code_long_texts(column, {long_rows, long_count}, out);
}

}  // namespace twinfold::detail
