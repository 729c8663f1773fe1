// What the host's tables, partitions and sorts all do with entries.
#pragma once
#include <cstring>
#include <span>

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

/// Memory from a pool, with entries at its start.
struct entry_block {
  std::span<word> space;
  std::size_t used;

  std::span<const word> entries() const { return space.first(used); }
};

/// In words. Each entry's size is needed to find the next, so a walk prefetches well ahead.
inline constexpr std::size_t read_ahead = 128;

/// Calls `visit` for each entry of a block.
inline void for_each_entry(std::span<const word> block, entry_format format, auto&& visit) {
  const word* end = block.data() + block.size();
  for (const word* entry = block.data(); entry != end; entry += format.words(entry)) {
    __builtin_prefetch(entry + read_ahead);
    __builtin_prefetch(entry + read_ahead + 8);
    visit(entry);
  }
}

/// Blocks are short and lie apart, so a walk's own prefetches miss the start of the next.
inline void prefetch_block(const word* start) {
  for (std::size_t at = 0; at < read_ahead; at += 8) {
    __builtin_prefetch(start + at, 0, 2);
    asm volatile("");  // Or GCC drops the loop.
  }
}

/// For writing, since the line may be in another core's cache. The builtin would be a plain
/// prefetch on x86 unless the build named a processor, and GCC drops a function of nothing else.
inline void prefetch_line(const word* address) {
#ifdef __x86_64__
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
  asm volatile("");
#endif
}

/// Starts to load an entry that is taken to have `words` words, or three lines of a longer one.
inline void prefetch_entry(const word* entry, std::size_t words) {
  prefetch_line(entry);
  prefetch_line(entry + words - 1);
  if (words > 9) prefetch_line(entry + words / 2);
}

/// Words past its end that `copy_entry` may read and write.
inline constexpr std::size_t copy_slack = 3;

/// Entries are mostly too short to be worth a call of memcpy.
inline void copy_entry(word* into, const word* entry, std::size_t words) {
  for (std::size_t at = 0; at < words; at += copy_slack + 1) {
    std::memcpy(into + at, entry + at, (copy_slack + 1) * sizeof(word));
    asm("" : "+r"(at));  // Or the compiler turns the loop back into that call.
  }
}

}  // namespace twinfold::detail
