// Linear probing, in two steps. All rows look their keys up in a table that does not change,
// hashing and comparing them as they are encoded. Only those that miss write their keys out, and
// race for slots; the first of equal keys to win one gets an id.
//
// `Keys` has wants(row), write(row, writer), and found(row, id, is_first).
#pragma once
#include "columns/hashes.hpp"
#include "query/gpu/kernels.cuh"
#include "query/gpu/key_dictionary.hpp"

namespace twinfold::gpu {

/// A text that may be read past its end, and so a word at a time.
struct padded_text {
  bytes text;
};

/// A writer that hands `take` whole words.
template <class Take>
struct word_packer {
  Take take;
  word held = 0;
  std::uint32_t size = 0;

  __device__ void operator()(word piece, unsigned count) {
    if (count == 0) return;
    piece &= ~word{0} >> (64 - 8 * count);
    const unsigned used = size % sizeof(word);
    held |= piece << 8 * used;
    size += count;
    if (used + count < sizeof(word)) return;
    take(held);
    held = piece >> 8 >> (56 - 8 * used);
  }
  __device__ void operator()(char byte) { (*this)(static_cast<word>(byte), 1); }
  __device__ void operator()(padded_text padded) {
    for (bytes rest = padded.text; !rest.empty(); rest = rest.substr(sizeof(word)))
      (*this)(load_word(rest.data()), static_cast<unsigned>(min(rest.size(), sizeof(word))));
  }
  __device__ void operator()(bytes text) {
    for (std::size_t first = 0; first < text.size(); first += sizeof(word)) {
      const auto count = static_cast<unsigned>(min(text.size() - first, sizeof(word)));
      word piece = 0;
#pragma unroll
      for (unsigned i = 0; i < sizeof(word); ++i)
        if (i < count) piece |= word{static_cast<unsigned char>(text[first + i])} << 8 * i;
      (*this)(piece, count);
    }
  }
};

/// Returns the key's size.
template <class Keys, class Take>
__device__ std::uint32_t for_each_key_word(const Keys& keys, std::size_t row, Take take) {
  word_packer<Take> packer{take};
  keys.write(row, packer);
  if (packer.size % sizeof(word) != 0) take(packer.held);
  return packer.size;
}

/// A slot is 0, or some bits of a hash over a record's place in the heap. While rows race, it may
/// have a missed row's index instead.
struct slot_table {
  static constexpr int place_bits = 40;
  static constexpr word place_mask = (word{1} << place_bits) - 1,
                        is_claimed = word{1} << place_bits;
  /// A counter has a number of records over their words.
  static constexpr int word_bits = 36;
  static constexpr word one_record = word{1} << word_bits;

  word* slots;
  word mask;
  word* heap;
  word seed;

  __device__ word mix(word hash, word next) const { return detail::hash_pair(next, hash, seed); }
  __device__ word hash_of(key_record record) const {
    word hash = 0;
    for (std::size_t i = 1; i < record.words(); ++i) hash = mix(hash, record.start[i]);
    return hash;
  }
  __device__ static word mark_of(word hash) {
    return (hash | word{1} << 63) & ~(2 * is_claimed - 1);
  }
};

template <class Keys>
__global__ void look_up_keys(Keys keys, slot_table table, std::size_t first, std::size_t rows,
                             missed_row* missed, word* counter) {
  const std::size_t row = first + thread_index();
  if (thread_index() >= rows || !keys.wants(row)) return;
  word hash = 0;
  word last = 0;  // Of the key's words. A key of up to two need not be encoded again.
  word last_but_one = 0;
  const std::uint32_t size = for_each_key_word(keys, row, [&](word next) {
    hash = table.mix(hash, next);
    last_but_one = last;
    last = next;
  });
  for (word at = hash & table.mask, held; (held = table.slots[at]) != 0;
       at = (at + 1) & table.mask) {
    if ((held & ~slot_table::place_mask) != slot_table::mark_of(hash)) continue;
    const key_record record{table.heap + (held & slot_table::place_mask)};
    if (record.key().size() != size) continue;
    word difference = 0;
    const word* stored = record.start;
    if (size > 2 * sizeof(word))
      for_each_key_word(keys, row, [&](word next) { difference |= next ^ *++stored; });
    else if (size > sizeof(word))
      difference = (last_but_one ^ stored[1]) | (last ^ stored[2]);
    else if (size != 0)
      difference = last ^ stored[1];
    if (difference == 0) return keys.found(row, record.id(), false);
  }
  const word taken = take_from(counter, slot_table::one_record + key_record::words_for(size));
  missed[taken >> slot_table::word_bits] = {static_cast<std::uint32_t>(row), 0,
                                            taken % slot_table::one_record, 0};
}

template <class Keys>
__global__ void write_missed_keys(Keys keys, const missed_row* missed, std::size_t count,
                                  word* records) {
  if (thread_index() >= count) return;
  word* const start = records + missed[thread_index()].start;
  word* next = start;
  *start = word{for_each_key_word(keys, missed[thread_index()].row,
                                  [&](word piece) { *++next = piece; })}
           << 32;
}

template <class Keys>
__global__ void hand_out_ids(Keys keys, const missed_row* missed, std::size_t count,
                             const word* records) {
  if (thread_index() >= count) return;
  const missed_row own = missed[thread_index()];
  const bool is_first = own.first_equal == thread_index();
  keys.found(own.row, key_record{records + missed[own.first_equal].start}.id(), is_first);
}

template <class Keys>
void key_dictionary::insert_slice(const Keys& keys, std::size_t first, std::size_t rows) {
  missed_.reserve(rows);
  reserve(0, 0);
  run(look_up_keys<Keys>, rows, stream_, keys, table(), first, rows, missed_.data(),
      counter_.zeroed(1, stream_));
  const word taken = download(counter_.data(), stream_);
  const std::size_t missed = taken >> slot_table::word_bits;
  if (missed == 0) return;
  reserve(missed, taken % slot_table::one_record);
  run(write_missed_keys<Keys>, missed, stream_, keys, missed_.data(), missed,
      missed_records_.reserve(taken % slot_table::one_record));
  claim_slots(missed);
  run(hand_out_ids<Keys>, missed, stream_, keys, missed_.data(), missed, missed_records_.data());
}

// The first slices are short, since all their rows may miss however few keys they have.
template <class Keys>
void key_dictionary::insert(const Keys& keys, std::size_t rows) {
  constexpr std::size_t shortest = 256 << 10, longest = 32 << 20;
  for (std::size_t first = 0; first < rows;) {
    const std::size_t count = std::min(rows - first, std::clamp(4 * rows_seen_, shortest, longest));
    insert_slice(keys, first, count);
    first += count;
    rows_seen_ += count;
  }
}

}  // namespace twinfold::gpu
