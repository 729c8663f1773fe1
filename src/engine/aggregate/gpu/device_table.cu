// Finds each pair's slot with one compare-and-swap for a new key and none for a known one. A new
// key's slot points at the pair itself, which an earlier kernel wrote, so no thread ever waits for
// another to finish writing a key. Sorting by slot then brings each group's pairs together.
#include <bit>

#include "core/gpu_support.hpp"
#include "engine/aggregate/gpu/device_table.hpp"
#include "engine/gpu/gather.cuh"
#include "engine/sort/gpu/sorts.hpp"
#include "twinfold/core/detail/grid.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

// A batch that emits more words than this is mapped in parts. It keeps `entry_count` from wrapping.
constexpr std::size_t most_pair_words = std::size_t{1} << 28;
constexpr std::size_t most_slots = std::size_t{1} << 31;
constexpr std::size_t largest_block = std::size_t{1} << 27;  // In words.

struct slot_array {
  word* slots;
  std::size_t mask;
  entry_format format;
  key_hasher hasher;
};

__device__ word claim_if_empty(word* place, word wanted) {
  return atomicCAS(reinterpret_cast<unsigned long long*>(place), 0, wanted);
}

__global__ void find_slots(slot_array table, const word* pairs, sorted_pairs found,
                           std::size_t count, entry_count* claimed) {
  const std::size_t index = thread_index();
  if (index >= count) return;
  const word* pair = pairs + found.offsets[index];
  const word hash = table.hasher(pair, table.format);
  std::size_t at = hash & table.mask;
  word held = 0;
  for (;; at = (at + 1) & table.mask) {
    held = table.slots[at];
    if (held == 0) held = claim_if_empty(table.slots + at, slot::make(hash, pair));
    if (held == 0 || (slot::may_hold(held, hash) && table.format.same_key(slot::entry(held), pair)))
      break;
  }
  found.slots[index] = static_cast<std::uint32_t>(at);
  if (held == 0) take_from(&claimed->packed, entry_count::one_of(table.format.words(pair)));
}

__global__ void move_slots(const word* old_slots, std::size_t old_count, slot_array table) {
  if (thread_index() >= old_count) return;
  const word held = old_slots[thread_index()];
  if (held == 0) return;
  std::size_t at = table.hasher(slot::entry(held), table.format) & table.mask;
  while (claim_if_empty(table.slots + at, held) != 0) at = (at + 1) & table.mask;
}

__global__ void list_slots(const word* slots, std::size_t count, std::uint32_t* taken,
                           std::uint64_t* listed) {
  if (thread_index() < count && slots[thread_index()] != 0)
    taken[take_from(listed, 1)] = static_cast<std::uint32_t>(thread_index());
}

/// The same bytes of each picked entry.
struct picked_parts {
  picked_items keys;
  std::size_t offset;
  std::size_t size;

  TWINFOLD_HOST_DEVICE bytes operator()(std::size_t place) const {
    return {reinterpret_cast<const char*>(keys.source.entry(keys.picks[place])) + offset, size};
  }
};

[[noreturn]] void throw_too_large(const char* what) {
  throw out_of_memory(what, "Run with --device cpu.");
}

}  // namespace

// All records are mapped once before any is combined, so a failure leaves the groups as they were.
bool device_table::add(const record_batch& records, std::span<const piece_start> /*pieces*/) {
  const phase_statistics before = counts_;
  try {
    return add_in_parts(records);
  } catch (const out_of_memory&) {
    if (counts_.records == before.records) throw;
    counts_ = before;
    clear();
    throw;
  }
}

bool device_table::hand_over() {
  const bool has_groups = counts_.groups != 0;
  wait_for(stream_);
  if (has_groups) take_();
  clear();
  return has_groups;
}

void device_table::clear() {
  slots_.reset();
  blocks_.clear();
  counts_.groups = 0;
}

bool device_table::add_in_parts(const record_batch& records) {
  std::uint32_t step = records.count;
  std::size_t wanted = 0;
  for (std::uint32_t first = 0; first < records.count;) {
    const std::uint32_t count = std::min(step, records.count - first);
    wanted = std::max(wanted, count * with_.job.format.words_for(0));
    pairs_.reserve(std::min(wanted, most_pair_words));
    const std::size_t capacity = std::min(pairs_.capacity(), most_pair_words);
    const map_totals totals = map(records, first, count, capacity);
    if (totals.has_failed != 0) return false;
    if (totals.is_full == 0) {
      combine(totals.emitted);
      first += count;
      counts_.records += count;
    } else if (capacity < most_pair_words) {
      wanted = std::max(totals.emitted.words(), capacity + 1);
    } else if (count > 1) {
      // With only these records in the table, it can forget them if memory runs out midway.
      if (first == 0) hand_over();
      step = count / 2;
    } else {
      throw_too_large("one record emitted more than the 2 GiB that the GPU holds at a time");
    }
  }
  return true;
}

map_totals device_table::map(const record_batch& records, std::uint32_t first, std::uint32_t count,
                             std::size_t capacity) {
  const entry_format format = with_.job.format;
  const map_arguments arguments{
      .format = format,
      .records = records,
      .first = first,
      .count = count,
      .pairs = pairs_.data(),
      .capacity = capacity,
      .offsets = pair_offsets_.reserve_exactly(capacity / format.words_for(0)),
      .totals = totals_.zeroed(1, stream_),
  };
  check(static_cast<cudaError_t>(with_.job.kernels->map(job_.get(), arguments, stream_)),
        "map records");
  return download(arguments.totals, stream_);
}

void device_table::combine(entry_count emitted) {
  const std::size_t count = emitted.entries();
  if (count == 0) return;
  reserve_slots(counts_.groups + count);
  sorted_pairs found{pair_slots_.reserve(count), pair_offsets_.data()};
  sorted_pairs spare{spare_slots_.reserve(count), spare_offsets_.reserve(count)};

  const slot_array table{slots_.data(), slots_.capacity() - 1, with_.job.format, with_.hasher};
  entry_count* claimed = claimed_.zeroed(1, stream_);
  check(launch(find_slots, count, stream_, table, pairs_.data(), found, count, claimed),
        "find groups");
  sort_by_slot(found, spare, count, std::countr_zero(slots_.capacity()), sort_space_, stream_);

  const entry_count added = download(claimed, stream_);
  fold_arguments arguments{
      .format = with_.job.format,
      .pairs = pairs_.data(),
      .pair_words = emitted.words(),
      .input = found,
      .count = count,
      .carried = spare,
      .table = slots_.data(),
      .groups = reserve_groups(added.words()),
  };
  for (;;) {
    check(static_cast<cudaError_t>(with_.job.kernels->fold(job_.get(), arguments, stream_)),
          "combine values");
    if (arguments.count <= fold_arguments::strip) break;
    arguments.count = divide_up(arguments.count, fold_arguments::strip);
    std::swap(arguments.input, arguments.carried);
  }
  blocks_.back().used += added.words();
  counts_.groups += added.entries();
  counts_.pairs += count;
}

// `groups` takes every pair for a new key, so the table is seldom near three quarters full.
void device_table::reserve_slots(std::size_t groups) {
  const std::size_t count = std::bit_ceil(groups + groups / 3 + 1);
  if (count <= slots_.capacity()) return;
  if (count > most_slots) throw_too_large("there are more groups than the GPU's table can hold");
  device_array<word> grown(stream_);
  const slot_array table{grown.zeroed(count, stream_), count - 1, with_.job.format, with_.hasher};
  check(launch(move_slots, slots_.capacity(), stream_, slots_.data(), slots_.capacity(), table),
        "grow its table");
  slots_ = std::move(grown);
}

group_block device_table::reserve_groups(std::size_t words) {
  if (blocks_.empty() || blocks_.back().words.capacity() - blocks_.back().used < words) {
    const std::size_t before = blocks_.empty() ? 0 : blocks_.back().words.capacity();
    const std::size_t capacity = std::max(2 * words, std::min(2 * before, largest_block));
    block fresh(stream_);
    fresh.words.reserve_exactly(capacity);
    fresh.slice_starts.zeroed(capacity / group_block::slice_words + 1, stream_);
    fresh.used_on_device.zeroed(1, stream_);
    blocks_.push_back(std::move(fresh));
  }
  const block& last = blocks_.back();
  return {last.words.data(), last.used_on_device.data(), last.slice_starts.data()};
}

std::vector<std::span<const word>> device_table::slices() const {
  std::vector<std::span<const word>> all;
  for (const block& each : blocks_) {
    std::vector<std::uint64_t> starts(each.used / group_block::slice_words + 1);
    download(starts.data(), each.slice_starts.data(), starts.size() * sizeof starts[0], stream_);
    starts.push_back(each.used);
    for (std::size_t i = 0; i + 1 < starts.size(); ++i)
      if (starts[i] < starts[i + 1])
        all.emplace_back(each.words.data() + starts[i], starts[i + 1] - starts[i]);
  }
  return all;
}

table device_table::ordered() {
  const std::size_t count = counts_.groups;
  device_array<std::uint32_t> taken(stream_);
  device_array<std::uint64_t> listed(stream_);
  check(launch(list_slots, slots_.capacity(), stream_, slots_.data(), slots_.capacity(),
               taken.reserve_exactly(count), listed.zeroed(1, stream_)),
        "list its keys");
  const key_source source{.slots = slots_.data(), .format = with_.job.format};
  sort_by_key(source, taken, count, with_.job, job_.get(), stream_);

  const picked_items keys{source, taken.data()};
  const auto gather_part = [&](std::size_t offset, std::size_t size) {
    return gather(picked_parts{keys, offset, size}, count, size, stream_);
  };
  table made = table_of(count, {count, gather(keys, count, with_.job.pairs.key_width, stream_),
                                gather_part(sizeof(word), with_.job.pairs.value_width)});
  device_column tags = gather_part(entry_format::tag_offset, sizeof(std::uint32_t));
  made.view.tags = reinterpret_cast<std::uint32_t*>(tags.items.data);
  share_with(made, std::move(tags.memory));
  return made;
}

std::unique_ptr<combining_sink> make_combining_sink(const combiner& with,
                                                    std::function<void()> take) {
  return std::make_unique<device_table>(with, std::move(take));
}

}  // namespace twinfold::gpu
