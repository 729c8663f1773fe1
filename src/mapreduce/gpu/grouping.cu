// Only different keys are ever compared for order. A hash table gives each pair the first pair that
// claimed its key; those are sorted; and a stable radix sort by their ranks, with as few bits as
// there are keys, then brings each key's values together in input order.
#include <bit>

#include "core/gpu_support.hpp"
#include "mapreduce/gpu/gather.cuh"
#include "mapreduce/gpu/sorts.hpp"
#include "mapreduce/random_hasher.hpp"
#include "twinfold/segments/runs.hpp"

namespace twinfold::gpu {

using namespace detail;

namespace {

constexpr std::uint32_t empty = ~std::uint32_t{0};

/// The bytes of `key` from `at` on, eight at most.
__device__ word word_of(bytes key, std::size_t at) {
  const std::size_t left = key.size() - at;
  return load_word(key.data() + at) & (left >= 8 ? ~word{0} : (word{1} << 8 * left) - 1);
}

__device__ word hash_of(bytes key, const key_hasher& hasher) {
  word state = key.size();
  for (std::size_t at = 0; at < key.size(); at += 8)
    state = hasher.mix(word_of(key, at) ^ hasher.secret[0], state ^ hasher.secret[1]);
  return hasher.mix(state, hasher.secret[2]);
}

__device__ bool is_same(bytes a, bytes b) {
  if (a.size() != b.size()) return false;
  for (std::size_t at = 0; at < a.size(); at += 8)
    if (word_of(a, at) != word_of(b, at)) return false;
  return true;
}

__global__ void find_claimers(raw_column keys, std::size_t count, key_hasher hasher,
                              std::uint32_t* slots, std::size_t slot_count,
                              std::uint32_t* claimer_of, std::uint32_t* claimers,
                              std::uint64_t* claimed) {
  const auto own = static_cast<std::uint32_t>(thread_index());
  if (own >= count) return;
  const bytes key = keys[own];
  std::uint32_t held = empty;
  for (std::size_t at = high_product(hash_of(key, hasher), slot_count);;
       at = at + 1 == slot_count ? 0 : at + 1) {
    held = slots[at];
    if (held == empty) held = atomicCAS(slots + at, empty, own);
    if (held == empty || is_same(key, keys[held])) break;
  }
  claimer_of[own] = held == empty ? own : held;
  if (held == empty) claimers[take_from(claimed, 1)] = own;
}

__device__ sorted_key to_sort(plain_order order, bytes key, std::uint32_t label) {
  return {key_head::of(order, key), key.data(), static_cast<std::uint32_t>(key.size()), label};
}

__global__ void list_claimers(raw_column keys, plain_order order, const std::uint32_t* claimers,
                              std::size_t count, sorted_key* list) {
  const std::size_t index = thread_index();
  if (index < count) list[index] = to_sort(order, keys[claimers[index]], claimers[index]);
}

__global__ void list_entries(const word* slots, std::size_t slot_count, entry_format format,
                             plain_order order, sorted_key* list, std::uint64_t* listed) {
  if (thread_index() >= slot_count || slots[thread_index()] == 0) return;
  const word* entry = slot::entry(slots[thread_index()]);
  list[take_from(listed, 1)] = to_sort(order, format.key(entry), entry_format::tag(entry));
}

__global__ void rank_claimers(const sorted_key* list, std::size_t count, std::uint32_t* rank_of) {
  if (thread_index() < count)
    rank_of[list[thread_index()].label] = static_cast<std::uint32_t>(thread_index());
}

/// Turns each pair's claimer into its key's rank.
__global__ void rank_pairs(sorted_pairs pairs, std::size_t count, const std::uint32_t* rank_of) {
  const std::size_t index = thread_index();
  if (index >= count) return;
  pairs.slots[index] = rank_of[pairs.slots[index]];
  pairs.offsets[index] = static_cast<std::uint32_t>(index);
}

struct block_start {
  std::uint32_t first;
  std::uint32_t turn;
};

__global__ void find_turns(const std::uint32_t* pairs, std::size_t count, const block_start* blocks,
                           std::size_t block_count, std::uint32_t* turns) {
  if (thread_index() >= count) return;
  for (std::size_t left = block_count; left > 1; left -= left / 2)
    if (blocks[left / 2].first <= pairs[thread_index()]) blocks += left / 2;
  turns[thread_index()] = blocks->turn;
}

__global__ void copy_labels(const sorted_key* list, std::size_t count, std::uint32_t* labels) {
  if (thread_index() < count) labels[thread_index()] = list[thread_index()].label;
}

/// The listed keys; or, given a size, what lies at a fixed distance before each.
struct listed_items {
  const sorted_key* list;
  std::size_t distance = 0;
  std::size_t size = any_width;

  TWINFOLD_HOST_DEVICE bytes operator()(std::size_t index) const {
    return size == any_width ? list[index].key() : bytes(list[index].data - distance, size);
  }
};

struct picked_items {
  raw_column items;
  const std::uint32_t* picks;

  TWINFOLD_HOST_DEVICE bytes operator()(std::size_t index) const { return items[picks[index]]; }
};

/// Replaces the keys of `pairs` by the different ones in order, and returns their number.
/// Sets `ranked` to each pair's rank and index.
std::size_t rank_keys(device_pairs& pairs, const erased_job& job, const void* placed_job,
                      sorted_pairs ranked, cudaStream_t on) {
  const raw_column keys = pairs.keys.items;
  const std::size_t slot_count = pairs.count + pairs.count / 3 + 1;
  device_array<std::uint32_t> slots;
  device_array<std::uint64_t> claimed;
  check(cudaMemsetAsync(slots.reserve_exactly(slot_count), 0xff, slot_count * sizeof empty, on),
        "clear memory");
  check(launch(find_claimers, pairs.count, on, keys, pairs.count, random_hasher(), slots.data(),
               slot_count, ranked.slots, ranked.offsets, claimed.zeroed(1, on)),
        "find groups");
  const std::size_t count = download(claimed.data(), on);
  slots = {};

  device_array<sorted_key> list;
  check(launch(list_claimers, count, on, keys, job.order.plain, ranked.offsets, count,
               list.reserve_exactly(count)),
        "list its keys");
  sort_by_key(list.data(), count, job, placed_job, on);
  pairs.keys = gather(listed_items{list.data()}, count, keys.width, on);
  device_array<std::uint32_t> rank_of;
  check(launch(rank_claimers, count, on, list.data(), count, rank_of.reserve_exactly(pairs.count)),
        "rank its keys");
  check(launch(rank_pairs, pairs.count, on, ranked, pairs.count, rank_of.data()), "rank its keys");
  return count;
}

}  // namespace

table group_pairs(pair_list list, const erased_job& job, const void* placed_job, bool with_turns,
                  cudaStream_t on) {
  std::vector<block_start> blocks;
  std::uint32_t first = 0;
  for (const pair_block& block : list.blocks)
    blocks.push_back(
        {std::exchange(first, first + static_cast<std::uint32_t>(block.count)), block.turn});
  device_pairs pairs = join_blocks(std::move(list), on);
  const std::size_t count = pairs.count;

  owned_memory kept;
  device_array<std::uint32_t> buffers[4];
  sorted_pairs ranked{buffers[0].reserve_exactly(count), buffers[1].reserve_exactly(count)};
  const std::size_t keys = rank_keys(pairs, job, placed_job, ranked, on);
  sorted_pairs spare{buffers[2].reserve_exactly(count), buffers[3].reserve_exactly(count)};
  device_array<char> scratch;
  sort_by_slot(ranked, spare, count, std::bit_width(keys - 1), scratch, on);
  index_t* groups = allocate_on_device<index_t>(kept, keys + 1);
  run_length_encode(on_gpu(on), std::span<const std::uint32_t>(ranked.slots, count),
                    std::span(spare.slots, keys), {groups, keys + 1}, {spare.offsets, 1});
  for (device_array<std::uint32_t>& buffer : buffers)
    if (buffer.data() != ranked.offsets) buffer = {};

  pairs.values =
      gather(picked_items{pairs.values.items, ranked.offsets}, count, pairs.values.items.width, on);
  table made = table_of(keys, std::move(pairs));
  made.view.groups = groups;
  made.memory.push_back(kept[0]);
  if (with_turns) {
    device_array<block_start> starts;
    made.view.tags = allocate_on_device<std::uint32_t>(made.memory, count);
    check(launch(find_turns, count, on, ranked.offsets, count, starts.assign(blocks, on),
                 blocks.size(), made.view.tags),
          "number its values");
  }
  wait_for(on);
  return made;
}

table order_entries(std::span<const word> slots, std::size_t count, const erased_job& job,
                    const void* placed_job, cudaStream_t on) {
  device_array<sorted_key> list;
  device_array<std::uint64_t> listed;
  check(launch(list_entries, slots.size(), on, slots.data(), slots.size(), job.format,
               job.order.plain, list.reserve_exactly(count), listed.zeroed(1, on)),
        "list its keys");
  sort_by_key(list.data(), count, job, placed_job, on);
  const std::size_t width = job.pairs.value_width;
  const listed_items values{list.data(), job.format.value_words * sizeof(word), width};
  table made =
      table_of(count, {count, gather(listed_items{list.data()}, count, job.pairs.key_width, on),
                       gather(values, count, width, on)});
  made.view.tags = allocate_on_device<std::uint32_t>(made.memory, count);
  check(launch(copy_labels, count, on, list.data(), count, made.view.tags), "gather its output");
  wait_for(on);
  return made;
}

}  // namespace twinfold::gpu
