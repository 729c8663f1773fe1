// The host's hash table: entries end to end in blocks, found by linear probing in an array of
// slots. It works on batches, in steps, so that the cache misses of a whole batch overlap.
#pragma once
#include <span>
#include <vector>

#include "core/memory.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold::detail {

/// A job and the hash of this run.
struct combiner {
  erased_job job;
  key_hasher hasher;

  word hash(const word* entry) const { return hasher(entry, job.format); }
};

struct hashed_entry {
  const word* entry;
  word hash;
};

/// Calls `visit` for each entry of a block.
inline void for_each_entry(std::span<const word> block, entry_format format, auto&& visit) {
  const word* end = block.data() + block.size();
  for (const word* entry = block.data(); entry != end; entry += format.words(entry)) {
    __builtin_prefetch(entry + 128);  // Each size is needed to find the next, so read well ahead.
    visit(entry);
  }
}

class group_table {
 public:
  /// `spare_slots` are kept free while the table is small, which saves mispredicted probes.
  explicit group_table(bool spare_slots = false) : spare_slots_(spare_slots) {}

  std::size_t size() const { return size_; }
  std::size_t entry_bytes() const { return words_ * sizeof(word); }
  std::vector<std::span<const word>> blocks() const;

  /// Whether it is a worker's own, and small enough that loading ahead would only cost time.
  bool stays_cached() const { return spare_slots_ && size_ <= groups_that_stay_cached; }
  /// Starts to load the slot that a key with this hash is first looked for in. Needs some groups.
  void prefetch(word hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  /// Combines each entry into the one with its key, or copies it in where there is none.
  void merge(std::span<const hashed_entry> entries, const combiner& with, memory_pool& pool);

  /// Combines the entries whose keys are here, and appends the others to `rest`.
  void merge_known(std::span<const hashed_entry> entries, const combiner& with,
                   std::vector<const word*>& rest);

  void clear(memory_pool& pool);

 private:
  static constexpr std::size_t groups_that_stay_cached = 2048;

  struct block {
    std::span<word> space;
    std::size_t used;
  };

  struct batch_lists;

  template <class OnAbsent>
  void look_up(std::span<const hashed_entry> entries, const combiner& with, OnAbsent on_absent);
  std::span<const hashed_entry> match_first_probes(std::span<const hashed_entry> batch,
                                                   entry_format format, batch_lists& lists) const;
  void reserve(std::size_t groups, const combiner& with, memory_pool& pool);
  const word* copy_in(const word* entry, std::size_t words, memory_pool& pool);

  bool spare_slots_;
  std::span<word> slots_;
  std::vector<block> blocks_;
  std::size_t size_ = 0;
  std::size_t words_ = 0;
};

}  // namespace twinfold::detail
