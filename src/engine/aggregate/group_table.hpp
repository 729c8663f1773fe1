// The host's hash table: entries end to end in blocks, found by linear probing in an array of
// slots. It works on batches, in steps, so that the cache misses of a whole batch overlap.
#pragma once
#include <span>
#include <vector>

#include "core/memory.hpp"
#include "engine/spill/entry_writer.hpp"

namespace twinfold::detail {

class group_table {
 public:
  std::size_t size() const { return size_; }
  std::size_t entry_words() const { return words_; }
  const std::vector<entry_block>& blocks() const { return blocks_; }

  /// Combines each entry into the one with its key, or copies it in where there is none.
  void merge(std::span<const word> entries, const combiner& with, memory_pool& pool);
  /// The same for a table that may not grow, which has `overflow` take the others.
  void merge_known(std::span<const word> entries, const combiner& with, entry_writer& overflow);

  void clear(memory_pool& pool);

 private:
  struct batch;

  /// `take_new(slot, pair)` gets each pair that has no match, with the empty slot where that ends.
  void merge(batch& pairs, const combiner& with, auto&& take_new);
  const word* fill(batch& pairs, const word* next, const word* end, const combiner& with) const;
  void match_first_probes(batch& pairs, entry_format format) const;
  void reserve(std::size_t groups, const combiner& with, memory_pool& pool);
  const word* copy_in(const word* entry, std::size_t words, memory_pool& pool);

  std::span<word> slots_;
  std::vector<entry_block> blocks_;
  std::size_t size_ = 0;
  std::size_t words_ = 0;
};

}  // namespace twinfold::detail
