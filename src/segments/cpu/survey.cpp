// Each pass is a loop with no branches that only learns whether all is well. Where it is not, a
// plain loop finds the first fault.
#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <numeric>

#include "segments/cpu/prefetch.hpp"
#include "segments/cpu_calls.hpp"
#include "twinfold/core/detail/bits.hpp"
#include "twinfold/segments/detail/indices.hpp"

namespace twinfold::detail::segmented {
namespace {

constexpr std::size_t entries_per_task = std::size_t{1} << 18;
constexpr std::size_t bundle = std::size_t{1} << bundled_sizes::bundle_bits;

survey survey_one_by_one(index_view sizes, index_t begin, index_t end) {
  survey found;
  bool overflows = false;
  for (index_t at = begin; at < end; ++at) {
    const index_t size = load_signed(sizes, at);
    if (size < 0) return {.first_fault = at};
    overflows |= __builtin_add_overflow(found.total, size, &found.total);
  }
  return overflows ? survey{.total = survey::none} : found;
}

/// Negative for sizes with a fault.
template <class Size>
index_t total_of(index_view view, const Size* sizes, index_t begin, index_t end) {
  using bits = std::make_unsigned_t<Size>;
  word total = 0;
  bits any = 0;
  for (index_t at = begin; at < end; ++at) {
    total += static_cast<bits>(sizes[at]);
    any |= static_cast<bits>(sizes[at]);
  }
  if (any >> 31 == 0) return static_cast<index_t>(total);
  const survey found = survey_one_by_one(view, begin, end);
  return found.first_fault == survey::none ? found.total : survey::none;
}

/// Whether the offsets from `begin` to `end`, both included, are in order and none is negative.
template <class Offset>
bool is_in_order(const Offset* offsets, index_t begin, index_t end) {
  // Between numbers whose top bit is clear, the difference has it set if they decrease.
  using bits = std::make_unsigned_t<Offset>;
  auto any = static_cast<bits>(offsets[begin]);
  for (index_t at = begin; at < end; ++at) {
    const auto next = static_cast<bits>(offsets[at + 1]);
    any |= next | (next - static_cast<bits>(offsets[at]));
  }
  return any >> (8 * sizeof(bits) - 1) == 0;
}

/// Whether all of the ids from `begin` to `end` are from 0 to `last`, and have a clear top bit.
template <class Id>
bool is_in_range(const Id* ids, index_t begin, index_t end, std::size_t last) {
  using bits = std::make_unsigned_t<Id>;
  const auto most = static_cast<bits>(std::min<std::size_t>(last, ~bits{0} >> 1));
  const auto strays = [&](Id id) { return static_cast<bits>(id) | (most - static_cast<bits>(id)); };
  constexpr index_t per_line = line_bytes / sizeof(Id);
  std::array<bits, per_line> lanes = {};
  for (; begin + per_line <= end; begin += per_line) {
    prefetch_across_pages(ids + begin);
#pragma GCC unroll 1
    for (index_t i = 0; i < per_line; ++i) lanes[i] |= strays(ids[begin + i]);
  }
  bits any = std::reduce(lanes.begin(), lanes.end(), bits{0}, std::bit_or());
  for (; begin < end; ++begin) any |= strays(ids[begin]);
  return any >> (8 * sizeof(bits) - 1) == 0;
}

void note_fault(std::atomic<index_t>& first_fault, index_t at) {
  for (index_t known = first_fault; at < known && !first_fault.compare_exchange_weak(known, at);) {
  }
}

}  // namespace

bundled_sizes::bundled_sizes(const executor& on, index_view each)
    : sizes(each), offsets(divide_up(each.size(), bundle) + 1) {
  for_each_range(on, sizes.size(), entries_per_task, [&](std::size_t begin, std::size_t end) {
    with_pointer(sizes, [&](const auto* all) {
      for (std::size_t at = begin; at < end; at += bundle)
        offsets[at / bundle + 1] = total_of(sizes, all, at, std::min(at + bundle, end));
    });
  });
  for (index_t& offset : offsets) {
    if (offset < 0 || __builtin_add_overflow(found.total, offset, &found.total)) {
      found = survey_one_by_one(sizes, 0, static_cast<index_t>(sizes.size()));
      return;
    }
    offset = found.total;
  }
}

survey survey_offsets_on_cpu(const executor& on, index_view offsets) {
  if (load(offsets, 0) != 0) return {.first_fault = 0};
  const auto segments = static_cast<index_t>(offsets.size() - 1);
  std::atomic<index_t> first_fault = segments + 1;
  for_each_range(on, segments, entries_per_task, [&](index_t begin, index_t end) {
    if (with_pointer(offsets, [&](const auto* all) { return is_in_order(all, begin, end); }))
      return;
    index_t at = begin + 1;
    while (at <= end && load_signed(offsets, at) >= load_signed(offsets, at - 1)) ++at;
    if (at <= end) note_fault(first_fault, at);
  });
  return {first_fault <= segments ? first_fault.load() : survey::none, load(offsets, segments)};
}

index_t find_stray_id_on_cpu(const executor& on, index_view ids, std::size_t limit) {
  const auto count = static_cast<index_t>(ids.size());
  std::atomic<index_t> first_fault = count;
  for_each_range(on, count, entries_per_task, [&](index_t begin, index_t end) {
    if (with_pointer(ids, [&](const auto* all) { return is_in_range(all, begin, end, limit - 1); }))
      return;
    while (begin < end && static_cast<word>(load_signed(ids, begin)) < limit) ++begin;
    if (begin < end) note_fault(first_fault, begin);
  });
  return first_fault < count ? first_fault.load() : survey::none;
}

}  // namespace twinfold::detail::segmented
