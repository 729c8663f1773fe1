// Dictionary coders: hash tables that give each different value of a column a code, from 1 up.
//
// A batch is looked up in a loop with no branch, which tries each value's first slot, so that its
// cache misses overlap. Only the rows that this leaves with the code 0 are probed for and added.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "columns/column.hpp"
#include "columns/hashes.hpp"
#include "core/scratch_array.hpp"

namespace twinfold::detail {

struct coding {
  std::size_t rows;
  std::uint32_t* codes;  ///< 0 for a value that the coder does not have.
  /// Gets the first row of each new code. Null where none may be added.
  std::vector<std::uint32_t>* added;
};

/// Calls `visit` with each row whose code is 0.
void for_each_uncoded(const std::uint32_t* codes, std::size_t rows, auto&& visit) {
  constexpr std::size_t step = 32;
  for (std::size_t first = 0; first < rows; first += step) {
    std::uint32_t zeros = 0;
    if (first + step <= rows) {
      for (std::size_t i = 0; i < step; ++i) zeros += codes[first + i] == 0 ? 1 : 0;
      if (zeros == 0) continue;
    }
    zeros = 0;
    for (std::size_t i = 0; i < step && first + i < rows; ++i)
      zeros |= (codes[first + i] == 0 ? 1U : 0U) << i;
    for (; zeros != 0; zeros &= zeros - 1)
      visit(static_cast<std::uint32_t>(first + lowest_set_bit(zeros)));
  }
}

/// Open addressing with linear probing. A slot holds a code, which indexes the keys.
template <class Key>
class code_table {
 public:
  code_table() { keys.push_back(Key::none()); }

  std::size_t bytes() const { return keys.bytes() + slots_.bytes(); }
  void try_first_slots(const Key* wanted, std::size_t rows, std::uint32_t* codes);
  /// `is_same(code)` decides among equal keys. Returns the slot with its code, or an empty one.
  std::uint32_t& probe(const Key& wanted, auto&& is_same);
  /// Makes room for `count` more keys.
  void reserve(std::size_t count);

  scratch_array<Key> keys;

 private:
  scratch_array<std::uint32_t> slots_;
  unsigned shift_ = 0;
  word seed_ = random_seed();
};

/// Values that lie close together index an array, and others a hash table.
class integer_coder {
 public:
  explicit integer_coder(std::size_t most_bytes)
      : widest_span_(most_bytes / 4 / sizeof(std::uint32_t)) {}

  std::size_t bytes() const { return table_.bytes() + direct_.bytes(); }
  /// The rows in `nulls` share a code if `has_null_code`, and otherwise get none.
  void code(const std::int64_t* values, std::span<const std::uint32_t> nulls, bool has_null_code,
            const coding& out);

 private:
  struct key {
    word value;
    static key none() { return {0}; }
    word hash(word seed) const { return hash_word(value, seed); }
    word difference(const key& other) const { return value ^ other.value; }
  };

  std::uint32_t add(word value, std::uint32_t row, const coding& out);
  void cover(word value);

  code_table<key> table_;
  std::size_t widest_span_;
  bool is_direct_ = true;
  word base_ = 0;
  scratch_array<std::uint32_t> direct_;
  std::uint32_t null_code_ = 0;
};

/// A short text is its own key of 16 bytes. A longer one has its hash there, and is then compared.
class text_coder {
 public:
  /// A text of over `longest` bytes never gets a code.
  explicit text_coder(std::size_t longest) : longest_(longest) {}

  std::size_t bytes() const { return table_.bytes() + starts_.bytes() + long_texts_.bytes(); }
  void code(const column_view& column, const coding& out);

 private:
  /// The top byte is a short text's size, or one of these.
  static constexpr word long_mark = word{0xF0} << 56, null_mark = word{0x70} << 56;
  struct alignas(16) key {
    word low;
    word high;
    static key none() { return {0, word{0x71} << 56}; }
    word hash(word seed) const { return hash_pair(low, high, seed); }
    word difference(const key& other) const { return (low ^ other.low) | (high ^ other.high); }
    bool is_long() const { return high >> 63 != 0; }
  };

  std::size_t read_keys(const column_view& column, std::size_t rows);
  bool holds(std::uint32_t code, twinfold::bytes text) const;

  code_table<key> table_;
  std::size_t longest_;
  word seed_ = random_seed();
  scratch_array<std::uint32_t> starts_;  // Of the long texts, by code.
  scratch_array<char> long_texts_;

  scratch_array<key> wanted_;
  scratch_array<std::uint32_t> long_rows_;
  scratch_array<twinfold::bytes> cells_;  // By row, for those.
};

}  // namespace twinfold::detail
