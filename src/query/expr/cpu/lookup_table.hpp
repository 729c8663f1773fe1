// The table of a `--lookup`, in memory: the build side of a hash join. Its keys are texts.
#pragma once
#include <span>
#include <vector>

#include "columns/cpu/text_packer.hpp"
#include "columns/hashes.hpp"
#include "query/expr/value_store.hpp"

namespace twinfold::expr {

/// Once it is indexed, any thread may read it.
class lookup_table {
 public:
  /// A key, and then a value for each column. One with no key is left out.
  void add_row(std::span<const value> row, const char* digits);
  std::size_t bytes() const;
  /// For when all rows are in. Returns the least key that it has twice, if any.
  std::optional<std::string> index();

  std::size_t rows() const { return columns_.empty() ? 0 : columns_[0].size(); }
  /// Writes the number of each key's row, or marks it as missing. Returns whether all were found.
  bool find_rows(std::span<const value> keys, std::int64_t* rows, std::uint8_t* missing) const;
  /// Replaces each such number with its row's value. A long number's digits go to `digits`.
  void gather(std::size_t column, std::span<value> rows, value_store& digits) const;

  /// For a column of few different texts: those, with a last one for the missing. Otherwise null.
  const column_view* texts(std::size_t column) const {
    return column < coded_.size() && coded_[column].texts.dictionary_size != 0
               ? &coded_[column].texts
               : nullptr;
  }
  /// Each row's place among them.
  std::span<const std::uint32_t> codes(std::size_t column) const { return coded_[column].codes; }

 private:
  struct coded_column {
    std::vector<std::uint32_t> codes;
    text_packer packer;
    column_view texts;
  };
  /// A short key is its own `code`, and a longer one has its hash there.
  struct slot {
    word code = 0;
    std::size_t row = 0;
  };

  static void encode(std::span<const value> cells, coded_column& coded);
  word code_of(twinfold::bytes key) const;
  /// The slot that has the key, or else is empty.
  std::size_t place_of(twinfold::bytes key, word code) const;
  std::size_t first_place(word code) const { return hash_word(code, seed_) >> shift_; }

  std::vector<std::vector<value>> columns_;  // The keys come first.
  std::vector<coded_column> coded_;
  value_store store_;
  std::vector<slot> slots_;
  int shift_ = 0;
  word seed_ = random_seed();
};

}  // namespace twinfold::expr
