// Only different keys are ever compared for order. A hash table gives each pair the first pair that
// claimed its key; those are sorted; and a stable radix sort by their ranks, with as few bits as
// there are keys, then brings each key's values together in input order. A key of up to 32 bits
// serves as its own rank. Each array is freed once it has served, which sets the peak of memory.
#include <bit>

#include "core/gpu_support.hpp"
#include "engine/gpu/gather.cuh"
#include "engine/random_hasher.hpp"
#include "engine/sort/gpu/sorts.hpp"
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

__global__ void rank_claimers(const std::uint32_t* sorted, std::size_t count,
                              std::uint32_t* rank_of) {
  if (thread_index() < count)
    rank_of[sorted[thread_index()]] = static_cast<std::uint32_t>(thread_index());
}

__global__ void look_up(std::uint32_t* indexes, std::size_t count, const std::uint32_t* in) {
  if (thread_index() < count) indexes[thread_index()] = in[indexes[thread_index()]];
}

__global__ void number_pairs(std::uint32_t* indexes, std::size_t count) {
  if (thread_index() < count) indexes[thread_index()] = static_cast<std::uint32_t>(thread_index());
}

__global__ void keys_to_ranks(raw_column keys, std::size_t count, plain_order order,
                              std::uint32_t* ranks) {
  if (thread_index() < count)
    ranks[thread_index()] = static_cast<std::uint32_t>(key_head::of(order, keys[thread_index()]) >>
                                                       (64 - 8 * keys.width));
}

__global__ void ranks_to_keys(const std::uint32_t* ranks, std::size_t count, plain_order order,
                              raw_column keys) {
  if (thread_index() >= count) return;
  const std::size_t unused_bits = 64 - 8 * keys.width;
  const word head = word{ranks[thread_index()]} << unused_bits;
  const word key = order == plain_order::by_bytes
                       ? swap_bytes(head)
                       : (head ^ word{order == plain_order::signed_integer} << 63) >> unused_bits;
  for (std::size_t i = 0; i < keys.width; ++i)
    keys.data[thread_index() * keys.width + i] = static_cast<char>(key >> 8 * i);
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

/// One grouping. Its steps follow one another as `run` has them.
class grouper {
 public:
  grouper(pair_list list, const erased_job& job, const void* placed_job, cudaStream_t on)
      : job_(job), placed_job_(placed_job), on_(on) {
    for (std::uint32_t first = 0; const pair_block& block : list.blocks)
      blocks_.push_back(
          {std::exchange(first, first + static_cast<std::uint32_t>(block.count)), block.turn});
    pairs_ = join_blocks(std::move(list), on);
  }

  table run(bool with_turns) {
    const bool keys_are_ranks =
        job_.pairs.key_width <= sizeof(std::uint32_t) && job_.order.by_job == nullptr;
    device_array<std::uint32_t> indexes =
        sort_pairs(keys_are_ranks ? use_keys_as_ranks() : rank_keys());
    pairs_.values = gather(picked_items{{pairs_.values.items}, indexes.data()}, pairs_.count,
                           job_.pairs.value_width, on_);
    std::uint32_t* turns = with_turns ? turns_of(indexes.data()) : nullptr;
    indexes.reset();

    const std::span<const std::uint32_t> ranks(ranks_.data(), pairs_.count);
    const std::size_t keys = count_runs(on_gpu(on_), ranks);
    index_t* groups = allocate_on_device<index_t>(memory_, keys + 1, on_);
    device_array<std::uint32_t> each_rank(on_);
    run_length_encode(on_gpu(on_), ranks, std::span(each_rank.reserve_exactly(keys), keys),
                      {groups, keys + 1});
    ranks_.reset();
    if (keys_are_ranks) restore_keys(each_rank.data(), keys);

    table made = table_of(keys, std::move(pairs_));
    made.view.groups = groups;
    made.view.tags = turns;
    share_with(made, std::move(memory_));
    return made;
  }

 private:
  /// Leaves only the different keys, in order. Returns the bits of a rank, as does the next.
  int rank_keys() {
    device_array<std::uint32_t> claimers(on_);
    const std::size_t count = claim_keys(claimers.reserve_exactly(pairs_.count));
    const key_source source{pairs_.keys.items};
    sort_by_key(source, claimers, count, job_, placed_job_, on_);
    pairs_.keys = gather(picked_items{source, claimers.data()}, count, job_.pairs.key_width, on_);
    device_array<std::uint32_t> rank_of(on_);
    check(launch(rank_claimers, count, on_, claimers.data(), count,
                 rank_of.reserve_exactly(pairs_.count)),
          "rank its keys");
    check(launch(look_up, pairs_.count, on_, ranks_.data(), pairs_.count, rank_of.data()),
          "rank its keys");
    return std::bit_width(count - 1);
  }

  int use_keys_as_ranks() {
    check(launch(keys_to_ranks, pairs_.count, on_, pairs_.keys.items, pairs_.count,
                 job_.order.plain, ranks_.reserve_exactly(pairs_.count)),
          "rank its keys");
    pairs_.keys = {};
    return static_cast<int>(8 * job_.pairs.key_width);
  }

  void restore_keys(const std::uint32_t* ranks, std::size_t count) {
    device_column& keys = pairs_.keys = {{job_.pairs.key_width}, count * job_.pairs.key_width};
    keys.items.data = allocate_on_device<char>(keys.memory, keys.bytes, on_);
    check(launch(ranks_to_keys, count, on_, ranks, count, job_.order.plain, keys.items),
          "list its keys");
  }

  /// Puts each pair's claimer in `ranks_`, lists the claimers, and returns their number.
  std::size_t claim_keys(std::uint32_t* claimers) {
    const std::size_t slot_count = pairs_.count + pairs_.count / 3 + 1;
    device_array<std::uint32_t> slots(on_);
    device_array<std::uint64_t> claimed(on_);
    check(cudaMemsetAsync(slots.reserve_exactly(slot_count), 0xff, slot_count * sizeof empty, on_),
          "clear memory");
    check(launch(find_claimers, pairs_.count, on_, pairs_.keys.items, pairs_.count, random_hasher(),
                 slots.data(), slot_count, ranks_.reserve_exactly(pairs_.count), claimers,
                 claimed.zeroed(1, on_)),
          "find groups");
    return download(claimed.data(), on_);
  }

  /// Sorts `ranks_`, and returns the index that each had.
  device_array<std::uint32_t> sort_pairs(int bits) {
    const std::size_t count = pairs_.count;
    device_array<std::uint32_t> indexes(on_), spare_ranks(on_), spare_indexes(on_);
    device_array<char> scratch(on_);
    sorted_pairs sorted{ranks_.data(), indexes.reserve_exactly(count)};
    sorted_pairs spare{spare_ranks.reserve_exactly(count), spare_indexes.reserve_exactly(count)};
    check(launch(number_pairs, count, on_, indexes.data(), count), "sort pairs");
    sort_by_slot(sorted, spare, count, bits, scratch, on_);
    if (sorted.slots != ranks_.data()) std::swap(ranks_, spare_ranks);
    return std::move(sorted.offsets == indexes.data() ? indexes : spare_indexes);
  }

  std::uint32_t* turns_of(const std::uint32_t* indexes) {
    device_array<block_start> starts(on_);
    std::uint32_t* turns = allocate_on_device<std::uint32_t>(memory_, pairs_.count, on_);
    check(launch(find_turns, pairs_.count, on_, indexes, pairs_.count, starts.assign(blocks_, on_),
                 blocks_.size(), turns),
          "number its values");
    return turns;
  }

  const erased_job& job_;
  const void* placed_job_;
  cudaStream_t on_;
  std::vector<block_start> blocks_;
  device_pairs pairs_{};
  device_array<std::uint32_t> ranks_{on_};
  device_arrays memory_;
};

}  // namespace

table group_pairs(pair_list list, const erased_job& job, const void* placed_job, bool with_turns,
                  cudaStream_t on) {
  return grouper(std::move(list), job, placed_job, on).run(with_turns);
}

}  // namespace twinfold::gpu
