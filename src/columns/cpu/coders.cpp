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
using four_slots = std::uint32_t __attribute__((vector_size(16)));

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

constexpr std::size_t longest_in_steps = 128;

/// Visits the offsets of pieces of 16 bytes that cover a text of 16 up to that many. The pieces
/// overlap, since a loop whose length follows the text's would end in a misprediction.
TWINFOLD_DETAIL_INLINE void for_each_step(std::size_t size, auto&& visit) {
#pragma GCC unroll 8
  for (std::size_t at = 0; at < longest_in_steps; at += 16) visit(std::min(at, size - 16));
}

TWINFOLD_DETAIL_INLINE word hash_long_text(bytes text, word seed) {
  if (text.size() <= 32 || text.size() > longest_in_steps) return hash_text(text, seed);
  word sum = 0;
  for_each_step(text.size(), [&](std::size_t at) {
    sum = std::rotl(sum, 23) +
          hash_pair(load_word(text.data() + at), load_word(text.data() + at + 8), seed);
  });
  return sum;
}

}  // namespace

template <class Key>
TWINFOLD_DETAIL_INLINE std::uint32_t& code_table<Key>::probe(word hash, auto&& is_wanted) {
  for (std::size_t at = hash >> 32 & first_slot_mask_;; at = (at + 1) & (slots_.size() - 1))
    if (std::uint32_t& slot = slots_[at];
        slot == 0 ||
        ((slot ^ static_cast<std::uint32_t>(hash)) <= code_mask && is_wanted(slot & code_mask)))
      return slot;
}

template <class Key>
void code_table<Key>::grow() {
  const bool is_sparse = keys.size() < most_sparse_keys;
  const std::size_t slots = std::bit_ceil((is_sparse ? 64 : 4) * keys.size());
  capacity_ = is_sparse ? std::min(slots / 32, most_sparse_keys) : slots * 3 / 8;
  slots_.assign(slots, 0);
  first_slot_mask_ = static_cast<std::uint32_t>(slots - (is_sparse ? 1 : 4));
  for (std::uint32_t code = 1; code < keys.size(); ++code) {
    __builtin_prefetch(
        &slots_[keys[std::min<std::size_t>(code + 16, keys.size() - 1)].hash(seed_) >> 32 &
                first_slot_mask_]);
    const word hash = keys[code].hash(seed_);
    probe(hash, [](std::uint32_t /*code*/) { return false; }) =
        (static_cast<std::uint32_t>(hash) & ~code_mask) | code;
  }
}

template <class Key>
TWINFOLD_DETAIL_INLINE std::uint32_t code_table<Key>::find(const Key& wanted, bool may_add,
                                                           auto&& is_same) {
  if (keys.size() >= capacity_) [[unlikely]]
    grow();
  const word hash = wanted.hash(seed_);
  std::uint32_t& slot = probe(hash, [&](std::uint32_t code) {
    return keys[code].difference(wanted) == 0 && is_same(code);
  });
  if (slot == 0 && may_add) {
    slot =
        (static_cast<std::uint32_t>(hash) & ~code_mask) | static_cast<std::uint32_t>(keys.size());
    keys.push_back(wanted);
  }
  return slot & code_mask;
}

template <class Key>
void code_table<Key>::try_first_slots(const char* wanted, std::size_t rows, std::uint32_t* codes) {
  if (capacity_ == 0) grow();
  const std::uint32_t* const slots = slots_.data();
  const Key* const held = keys.data();
  const word seed = seed_;
  const std::uint32_t mask = first_slot_mask_;
  const auto key_at = [=](std::size_t row) { return copy_object<Key>(wanted + row * sizeof(Key)); };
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
  if (capacity_ <= most_sparse_keys) {
    return for_each_line([=](std::size_t row) {
      const Key key = key_at(row);
      codes[row] = if_same(slots[key.hash(seed) >> 32 & mask] & code_mask, key);
    });
  }

  word hashes[column_batch::most_rows];
  for_each_line([=, &hashes](std::size_t row) {
    __builtin_prefetch(slots + ((hashes[row] = key_at(row).hash(seed)) >> 32 & mask), 0, 2);
  });
  const auto last = static_cast<std::uint32_t>(keys.size() - 1);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) {
    const auto four = copy_object<four_slots>(slots + (hashes[row] >> 32 & mask));
    const auto matches = same_bits<word_pair>(
        four & (((four ^ static_cast<std::uint32_t>(hashes[row])) & ~code_mask) == 0));
    // Two matches make a wrong code, which the key then shows.
    const word joined = matches[0] | matches[1];
    codes[row] = std::min(static_cast<std::uint32_t>(joined | joined >> 32) & code_mask, last);
    __builtin_prefetch(held + codes[row], 0, 2);
  }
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
  const auto next = static_cast<std::uint32_t>(table_.keys.size());
  if (is_direct_ && direct_[value - base_] == 0 && out.added != nullptr) {
    direct_[value - base_] = next;
    table_.keys.push_back({value});
  }
  const std::uint32_t code =
      is_direct_ ? direct_[value - base_]
                 : table_.find({value}, out.added != nullptr,
                               [&](std::uint32_t found) { return found != null_code_; });
  if (code == next) out.added->push_back(row);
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
  if (size > longest_in_steps) return std::memcmp(held, text.data(), size) == 0;
  if (size > 32) {
    word_pair differences = {};
    for_each_step(size, [&](std::size_t at) {
      differences |= copy_object<word_pair>(held + at) ^ copy_object<word_pair>(text.data() + at);
    });
    return (differences[0] | differences[1]) == 0;
  }
  word difference = 0;
  const std::size_t step = size >= 16 ? 8 : 0;
  for (const std::size_t at : {std::size_t{0}, step, size - 8 - step, size - 8})
    difference |= load_word(held + at) ^ load_word(text.data() + at);
  return difference == 0;
}

TWINFOLD_DETAIL_INLINE std::uint32_t text_coder::find_or_add(key wanted, twinfold::bytes long_text,
                                                             std::uint32_t row, const coding& out) {
  const std::size_t next = table_.keys.size();
  const std::uint32_t code = table_.find(wanted, out.added != nullptr, [&](std::uint32_t found) {
    return long_text.empty() || holds(found, long_text);
  });
  if (code != next) return code;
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
      wanted[i] =
          key::of_long(cell.size(), cell.size() <= longest_ ? hash_long_text(cell, seed_) : 0);
    }
  });
  table_.try_first_slots(reinterpret_cast<const char*>(wanted), count, found);
  if (long_texts_.bytes() > cached_bytes) {
    for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(&starts_[found[i]]);
    for (std::size_t i = 0; i < count; ++i) {
      const char* const held = &long_texts_[starts_[found[i]]];
      for (const std::size_t at : {std::size_t{0}, cells[i].size() / 2, cells[i].size() - 1})
        __builtin_prefetch(held + at, 0, 2);
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (found[i] != 0 && holds(found[i], cells[i])) [[likely]]
      out.codes[rows[i]] = found[i];
    else if (cells[i].size() <= longest_)
      out.codes[rows[i]] = find_or_add(wanted[i], cells[i], rows[i], out);
  }
}

// All rows are first looked up as if they were short, unless few of the last batch were. A long one
// shows itself by finding no code.
void text_coder::code(const column_view& column, const coding& out) {
  long_rows_.resize(out.rows);
  const char* const keys = read_short_keys(column, out.rows);
  if (are_most_long_)
    std::fill_n(out.codes, out.rows, 0);
  else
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
  are_most_long_ = long_count > out.rows - out.rows / 8;
  if (long_count != 0) code_long_texts(column, {long_rows, long_count}, out);
}

}  // namespace twinfold::detail
