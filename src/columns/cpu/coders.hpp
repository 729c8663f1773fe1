// Dictionary coders: hash tables that give each different value of a column a code, from 1 up.
//
// A batch is looked up in a loop with no branch, which tries each value's first slot, so that its
// cache misses overlap. Only the rows that this leaves with the code 0 are probed for and added.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "columns/cpu/readers.hpp"
#include "columns/hashes.hpp"
#include "core/scratch_array.hpp"

namespace twinfold::detail {

struct coding {
  std::size_t rows;
  std::uint32_t* codes;  ///< 0 for a value that the coder does not have.
  /// Gets the first row of each new code. Null where none may be added.
  std::vector<std::uint32_t>* added;
};

/// Calls `visit` with each row of a batch whose code is 0.
void for_each_uncoded(const std::uint32_t* codes, std::size_t rows, auto&& visit) {
  constexpr std::size_t step = 64;
  word zeros[column_batch::most_rows / step];
  mark_zeros(codes, rows, zeros);
  for (std::size_t first = 0; first < rows; first += step) {
    for (word left = zeros[first / step]; left != 0; left &= left - 1)
      visit(static_cast<std::uint32_t>(first + lowest_set_bit(left)));
  }
}

/// Open addressing with linear probing. A slot holds a code, which indexes the keys, and a few bits
/// of its hash. A small table is so sparse that nearly every key is in its first slot. In a larger
/// one that would cost too much cache, so four slots are tried at once.
template <class Key>
class code_table {
 public:
  code_table() { keys.push_back(Key::none()); }

  std::size_t bytes() const { return keys.bytes() + slots_.bytes(); }
  /// `wanted` has a key for each row, and is read ahead in.
  void try_first_slots(const char* wanted, std::size_t rows, std::uint32_t* codes);
  /// `is_same(code)` decides among equal keys. A new key is appended to `keys` if it `may_add`, and
  /// otherwise gets 0.
  std::uint32_t find(const Key& wanted, bool may_add, auto&& is_same);

  scratch_array<Key> keys;

 private:
  static constexpr std::uint32_t code_mask = (1U << 23) - 1;
  static constexpr std::size_t most_sparse_keys = 1024;

  std::uint32_t& probe(word hash, auto&& is_wanted);
  void grow();

  scratch_array<std::uint32_t> slots_;
  std::size_t capacity_ = 0;
  std::uint32_t first_slot_mask_ = 0;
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
  /// A short text's is its bytes with its size in the last, or else Arrow's view of it, which
  /// starts with its size. A column has only one of the two forms, and no other key has either.
  struct key {
    static constexpr std::uint32_t long_mark = ~0U;

    word low;
    word high;

    static key none() { return {long_mark - 1, ~word{0}}; }
    static key null() { return {long_mark - 2, ~word{0}}; }
    static key of_long(word size, word hash) {
      return {size << 32 | long_mark, hash | word{1} << 63};
    }
    word hash(word seed) const { return hash_pair(low, high, seed); }
    word difference(const key& other) const { return (low ^ other.low) | (high ^ other.high); }
  };

  const char* read_short_keys(const column_view& column, std::size_t rows);
  void code_long_texts(const column_view& column, std::span<const std::uint32_t> rows,
                       const coding& out);
  std::uint32_t find_or_add(key wanted, twinfold::bytes long_text, std::uint32_t row,
                            const coding& out);
  bool holds(std::uint32_t code, twinfold::bytes text) const;

  code_table<key> table_;
  std::size_t longest_;
  bool are_most_long_ = false;
  word seed_ = random_seed();
  scratch_array<std::uint32_t> starts_;  // Of the long texts, by code.
  scratch_array<char> long_texts_;

  scratch_array<key> wanted_;
  scratch_array<std::uint32_t> long_rows_;
  scratch_array<twinfold::bytes> cells_;  // For each of those, as is the next.
  scratch_array<std::uint32_t> long_codes_;
};

}  // namespace twinfold::detail
