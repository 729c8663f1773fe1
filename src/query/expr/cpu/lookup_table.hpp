// The table of a `--lookup`, in memory: the build side of a hash join. Its keys are texts.
#pragma once
#include <span>
#include <vector>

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

  /// Replaces each key with the number of its row, or a missing value.
  void find_rows(std::span<value> keys) const;
  /// Replaces each such number with its row's value. A long number's digits go to `digits`.
  void gather(std::size_t column, std::span<value> rows, value_store& digits) const;

 private:
  /// A short key is its own `code`, and a longer one has its hash there.
  struct slot {
    word code = 0;
    std::size_t row = 0;
  };

  word code_of(twinfold::bytes key) const;
  /// The slot that has the key, or else is empty.
  std::size_t place_of(twinfold::bytes key, word code) const;
  std::size_t first_place(word code) const { return hash_word(code, seed_) >> shift_; }

  std::vector<std::vector<value>> columns_;  // The keys come first.
  value_store store_;
  std::vector<slot> slots_;
  int shift_ = 0;
  word seed_ = random_seed();
};

}  // namespace twinfold::expr
