#include <bit>

#include "query/gpu/key_dictionary.cuh"

namespace twinfold::gpu {
namespace {

__global__ void place_records(slot_table table, const word* starts, std::size_t count) {
  if (thread_index() >= count) return;
  const word start = starts[thread_index()];
  const word hash = table.hash_of({table.heap + start});
  word at = hash & table.mask;
  while (atomicCAS(for_atomics(table.slots + at), 0, slot_table::mark_of(hash) | start) != 0)
    at = (at + 1) & table.mask;
}

__device__ bool have_one_key(key_record a, key_record b) {
  bool are_equal = a.key().size() == b.key().size();
  for (std::size_t i = 1; are_equal && i < a.words(); ++i) are_equal = a.start[i] == b.start[i];
  return are_equal;
}

__global__ void race_for_slots(slot_table table, missed_row* missed, std::size_t count,
                               const word* records) {
  if (thread_index() >= count) return;
  missed_row& own = missed[thread_index()];
  const key_record record{records + own.start};
  const word hash = table.hash_of(record);
  const word mark = slot_table::mark_of(hash) | slot_table::is_claimed;
  for (word at = hash & table.mask;; at = (at + 1) & table.mask) {
    word held = __ldcg(table.slots + at);
    if (held == 0) held = atomicCAS(for_atomics(table.slots + at), 0, mark | thread_index());
    const auto other = static_cast<std::uint32_t>(held == 0 ? thread_index() : held);
    if (held == 0 || ((held & ~slot_table::place_mask) == mark &&
                      have_one_key(record, {records + missed[other].start}))) {
      own.first_equal = other;
      own.slot = at;
      return;
    }
  }
}

__global__ void keep_first_records(slot_table table, const missed_row* missed, std::size_t count,
                                   word* records, word* starts, std::size_t keys_before,
                                   std::size_t words_before, word* counter) {
  if (thread_index() >= count || missed[thread_index()].first_equal != thread_index()) return;
  const missed_row own = missed[thread_index()];
  word* const record = records + own.start;
  const std::size_t words = key_record{record}.words();
  const word taken = take_from(counter, slot_table::one_record + words);
  const word id = keys_before + (taken >> slot_table::word_bits);
  const word start = starts[id] = words_before + taken % slot_table::one_record;
  *record |= id;
  for (std::size_t i = 0; i < words; ++i) table.heap[start + i] = record[i];
  table.slots[own.slot] = slot_table::mark_of(table.slots[own.slot]) | start;
}

}  // namespace

key_dictionary::key_dictionary(cudaStream_t on) : stream_(on), seed_(detail::random_seed()) {}

slot_table key_dictionary::table() const {
  return {slots_.data(), slots_.capacity() - 1, heap_.data(), seed_};
}

void key_dictionary::reserve(std::size_t more_keys, std::size_t more_words) {
  constexpr std::size_t padding = 4;  // Keys are read a vector at a time.
  grow(heap_, words_, words_ + more_words + padding, stream_);
  grow(starts_, size_, size_ + more_keys + 1, stream_);
  const std::size_t wanted = std::bit_ceil(2 * (size_ + more_keys) + 1);
  if (wanted <= slots_.capacity()) return;
  slots_.zeroed(wanted, stream_);
  run(place_records, size_, stream_, table(), starts_.data(), size_);
}

void key_dictionary::claim_slots(std::size_t missed) {
  run(race_for_slots, missed, stream_, table(), missed_.data(), missed, missed_records_.data());
  run(keep_first_records, missed, stream_, table(), missed_.data(), missed, missed_records_.data(),
      starts_.data(), size_, words_, counter_.zeroed(1, stream_));
  const word taken = download(counter_.data(), stream_);
  size_ += taken >> slot_table::word_bits;
  words_ += taken % slot_table::one_record;
}

void key_dictionary::stop_inserting() {
  slots_.reset();
  missed_.reset();
  missed_records_.reset();
}

}  // namespace twinfold::gpu
