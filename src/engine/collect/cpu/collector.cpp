#include "engine/collect/cpu/collector.hpp"

#include <algorithm>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

// A new region is an eighth of all before it, since a huge page takes memory before it is full.
constexpr std::size_t smallest_region = 64 << 10;
constexpr std::size_t largest_region = 16 << 20;

sized_column column_between(const column_buffer::cursor& start, const column_buffer::cursor& end) {
  return {start.next, start.next_size, static_cast<std::size_t>(end.next - start.next)};
}

}  // namespace

void collector::start(std::uint64_t order) {
  close_block();
  order_ = order;
}

void collector::add(const record_batch& records) { job_.collect(job_.job, records, *this); }

void collector::try_out(const record_batch& records) {
  close_block();
  const place before = block_start_;
  const std::size_t blocks = pairs_.blocks.size();
  const std::size_t regions = pairs_.memory.size();
  const auto rewind = [&] {
    pairs_.blocks.resize(blocks);
    pairs_.memory.resize(regions);
    keys = before.keys;
    values = before.values;
    pairs_left = before.pairs_left;
    keys_end_ = before.keys_end;
    values_end_ = before.values_end;
    block_start_ = before;
    is_trying_out_ = false;
  };
  is_trying_out_ = true;
  try {
    add(records);
  } catch (...) {
    rewind();
    throw;
  }
  rewind();
}

std::uint64_t collector::finish() {
  close_block();
  return pairs_spilled_ + pairs_.extent().pairs;
}

void collector::close_block() {
  if (pairs_left != block_start_.pairs_left)
    pairs_.blocks.push_back({order_, block_start_.pairs_left - pairs_left,
                             column_between(block_start_.keys, keys),
                             column_between(block_start_.values, values)});
  block_start_ = {keys, values, pairs_left, keys_end_, values_end_};
}

void collector::spill() {
  pairs_spilled_ += pairs_.extent().pairs;
  spilled_.add(std::exchange(pairs_, {job_.pairs}));
  keys = values = {};
  keys_end_ = values_end_ = {};
}

template <class T>
T* collector::allocate(std::size_t count) {
  claim_for(pairs_.memory, budget_, count * sizeof(T));
  return allocate_on_host<T>(pairs_.memory, count);
}

void collector::make_room(std::size_t key_size, std::size_t value_size) {
  if (std::max(key_size, value_size) > gpu::pair_extent::most_of_a_record)
    throw usage_error("the job emitted a key or a value of over 2 GiB", "Emit shorter ones.");
  close_block();
  if (budget_.is_full() && !is_trying_out_) spill();
  pairs_left = std::min(make_room(keys, keys_end_, job_.pairs.key_width, key_size),
                        make_room(values, values_end_, job_.pairs.value_width, value_size));
  block_start_ = {keys, values, pairs_left, keys_end_, values_end_};
}

/// Returns the most items that the column now has room for.
std::size_t collector::make_room(cursor& column, column_end& end, std::size_t width,
                                 std::size_t size) {
  if (width == 0) return ~std::size_t{0};
  const std::size_t region = std::min(
      std::clamp(bytes_so_far_ / 8, smallest_region, largest_region), budget_.region_size());
  if (column.next == nullptr || static_cast<std::size_t>(end.data - column.next) < size) {
    column.next = allocate<char>(std::max(size, region));
    end.data = column.next + std::max(size, region);
    bytes_so_far_ += region;
  }
  column.room = static_cast<std::size_t>(end.data - column.next);
  if (width != any_width) return column.room / width;
  if (column.next_size == end.sizes) {
    column.next_size = allocate<std::uint32_t>(region / 4);
    end.sizes = column.next_size + region / 4;
  }
  return static_cast<std::size_t>(end.sizes - column.next_size);
}

}  // namespace twinfold::cpu
