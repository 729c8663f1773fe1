// What the engine and a job's kernels pass each other.
#pragma once
#include <cstddef>
#include <cstdint>

#include "twinfold/io/detail/record_batch.hpp"
#include "twinfold/mapreduce/detail/entry.hpp"

struct CUstream_st;

namespace twinfold::gpu {

/// Entries and their words, counted in one integer so that one atomic takes space for both.
struct entry_count {
  static constexpr int word_bits = 36;

  std::uint64_t packed;

  TWINFOLD_HOST_DEVICE static std::uint64_t one_of(std::size_t words) {
    return (std::uint64_t{1} << word_bits) + words;
  }
  TWINFOLD_HOST_DEVICE std::size_t entries() const { return packed >> word_bits; }
  TWINFOLD_HOST_DEVICE std::size_t words() const { return packed & (one_of(0) - 1); }
};

struct map_totals {
  entry_count emitted;  ///< Counts on when the buffer is full, and may then wrap.
  std::uint32_t is_full;
  std::uint32_t has_failed;
};

struct map_arguments {
  detail::entry_format format;
  detail::record_batch records;
  std::uint32_t first;
  std::uint32_t count;

  detail::word* pairs;
  std::size_t capacity;    ///< In words.
  std::uint32_t* offsets;  ///< Of each pair; room for as many as `capacity` can hold.
  map_totals* totals;
};

/// The block that new groups are added to.
struct group_block {
  /// Groups reach the host in slices of about this many words: just under a huge page.
  static constexpr std::size_t slice_words = ((std::size_t{2} << 20) - 4096) / sizeof(detail::word);

  detail::word* words;
  std::uint64_t* used;
  std::uint64_t*
      slice_starts;  ///< The first entry boundary at or after each slice's nominal start.
};

/// Pairs in the order of their slots. `no_slot` is a gap.
struct sorted_pairs {
  static constexpr std::uint32_t no_slot = ~std::uint32_t{0};

  std::uint32_t* slots;
  std::uint32_t* offsets;
};

struct fold_arguments {
  /// The pairs that one thread folds.
  static constexpr std::size_t strip = 8;

  detail::entry_format format;
  detail::word* pairs;
  std::size_t pair_words;
  sorted_pairs input;
  std::size_t count;
  sorted_pairs carried;  ///< One for each strip.

  detail::word* table;
  group_block groups;
};

/// Numbers of pairs and of their bytes: a size, or a place among many.
struct pair_extent {
  static constexpr std::size_t most_of_a_record = (std::size_t{1} << 31) - 1;

  std::size_t pairs;
  std::size_t key_bytes;
  std::size_t value_bytes;

  pair_extent& operator+=(const pair_extent& more) {
    return *this = {pairs + more.pairs, key_bytes + more.key_bytes, value_bytes + more.value_bytes};
  }
};

/// A count for each record, and the sum of those before it.
struct record_counts {
  std::uint32_t* each = nullptr;
  index_t* before = nullptr;
};

/// One of a fixed width has no `bytes` and no `sizes`.
struct emitted_column {
  std::size_t width;
  record_counts bytes;
  char* data = nullptr;
  std::uint32_t* sizes = nullptr;
};

struct collect_flags {
  std::uint32_t has_failed;
  std::uint32_t is_too_large;
};

struct collect_arguments {
  detail::record_batch records;
  record_counts pairs;
  emitted_column keys;
  emitted_column values;
  collect_flags* flags;

  TWINFOLD_HOST_DEVICE pair_extent start_of(std::size_t record) const {
    const auto first = static_cast<std::size_t>(pairs.before[record]);
    const auto first_byte = [&](const emitted_column& column) {
      return column.width == detail::any_width
                 ? static_cast<std::size_t>(column.bytes.before[record])
                 : first * column.width;
    };
    return {first, first_byte(keys), first_byte(values)};
  }
};

/// Keys by their indexes: those of a column, or else of the entries that a table's slots hold.
struct key_source {
  detail::raw_column column = {};
  const detail::word* slots = nullptr;
  detail::entry_format format = {};

  TWINFOLD_HOST_DEVICE const detail::word* entry(std::uint32_t index) const {
    return detail::slot::entry(slots[index]);
  }
  TWINFOLD_HOST_DEVICE bytes key(std::uint32_t index) const {
    return slots != nullptr ? format.key(entry(index)) : column[index];
  }
  TWINFOLD_HOST_DEVICE std::uint32_t tag(std::uint32_t index) const {
    return slots != nullptr ? format.tag(entry(index)) : 0;
  }
};

/// Where two hints differ, they give the plain order of their keys.
struct alignas(8) sorted_key {
  std::uint32_t hint;
  std::uint32_t index;
};

/// As for CUB, a call with no scratch only sets its size.
struct sort_arguments {
  key_source source;
  sorted_key* keys;
  std::uint32_t count;
  void* scratch;
  std::size_t* scratch_size;
};

/// Launchers that return a cudaError_t. A job has the first two if it combines, and else the next
/// two; and `sort` if it sets the order of its keys.
struct job_kernels {
  template <class Arguments>
  using launcher = int (*)(const void* job, const Arguments&, CUstream_st*);

  launcher<map_arguments> map;
  launcher<fold_arguments> fold;
  launcher<collect_arguments> count;
  launcher<collect_arguments> write;
  launcher<sort_arguments> sort;
};

/// Set before `main` by the file that twinfold_add_jobs generates; otherwise null. A template that
/// switched on __CUDACC__ instead would let the link order pick its body.
template <class Job>
inline const job_kernels* kernels_of = nullptr;

}  // namespace twinfold::gpu
