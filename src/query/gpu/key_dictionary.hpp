// A hash table on the device that gives each different key a dense id. Keys lie in a heap, in the
// order of their ids, each as a *record*:
//
//     | size : 32, id : 32 | key, zero-padded to a word |
#pragma once
#include "query/gpu/device_algorithms.hpp"
#include "twinfold/core/bytes.hpp"

namespace twinfold::gpu {

struct key_record {
  const word* start;

  TWINFOLD_HOST_DEVICE static std::size_t words_for(std::size_t size) {
    return 1 + detail::divide_up(size, sizeof(word));
  }
  TWINFOLD_HOST_DEVICE std::uint32_t id() const { return static_cast<std::uint32_t>(*start); }
  TWINFOLD_HOST_DEVICE bytes key() const {
    return {reinterpret_cast<const char*>(start + 1), *start >> 32};
  }
  TWINFOLD_HOST_DEVICE std::size_t words() const { return words_for(*start >> 32); }
};

struct slot_table;

/// A row whose key the dictionary did not have.
struct missed_row {
  std::uint32_t row;
  std::uint32_t first_equal;  ///< The one among such rows that has claimed a slot for that key.
  word start;                 ///< Of its record among theirs.
  word slot;
};

class key_dictionary {
 public:
  explicit key_dictionary(cudaStream_t on);

  std::size_t size() const { return size_; }
  std::size_t words() const { return words_; }
  const word* heap() const { return heap_.data(); }
  /// Of each id's record in the heap.
  const word* starts() const { return starts_.data(); }

  /// Finds or adds the keys of some rows; see key_dictionary.cuh. Where it throws out_of_memory,
  /// some may have been added.
  template <class Keys>
  void insert(const Keys& keys, std::size_t rows);

  /// Frees all but the keys.
  void stop_inserting();

 private:
  template <class Keys>
  void insert_slice(const Keys& keys, std::size_t first, std::size_t rows);
  slot_table table() const;
  void reserve(std::size_t more_keys, std::size_t more_words);
  void claim_slots(std::size_t missed);

  cudaStream_t stream_;
  word seed_;
  std::size_t size_ = 0;
  std::size_t words_ = 0;
  std::size_t rows_seen_ = 0;
  device_array<word> heap_{stream_};
  device_array<word> starts_{stream_};
  device_array<word> slots_{stream_};
  device_array<missed_row> missed_{stream_};
  device_array<word> missed_records_{stream_};
  device_array<word> counter_{stream_};
};

}  // namespace twinfold::gpu
