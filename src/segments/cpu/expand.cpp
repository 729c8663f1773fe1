#include <array>

#include "segments/cpu/fill.hpp"
#include "segments/cpu_calls.hpp"
#include "twinfold/segments/detail/cpu_pieces.hpp"

namespace twinfold::detail::segmented {
namespace {

constexpr unsigned bundle_bits = bundled_sizes::bundle_bits;
constexpr std::size_t bundles_per_task = 1024;

/// Calls write(segment, begin, end, limit) for the items of each segment, as `fill_ahead` takes
/// them. Bundles stand in for segments to cut the work, and a piece walks the sizes of its own.
void expand(const executor& on, const bundled_sizes& bundles, std::size_t item_bytes,
            const auto& write) {
  const tiling tiles = task_tiling(bundles.offsets, bundles.found.total, item_bytes, 8);
  cpu_pieces(on, tiles, item_bytes).for_each([&](const piece& part) {
    with_pointer(bundles.sizes, [&, write](const auto* sizes) {
      const index_t begin = part.base + part.begin;
      const index_t end = part.base + part.end;
      if (begin == end) return;
      index_t segment = part.first << bundle_bits;
      index_t next = tiles.start_of(part.first) + sizes[segment];
      while (next <= begin) next += sizes[++segment];
      index_t at = begin;
      for (; next < end; at = next, next += sizes[++segment]) write(segment, at, next, end);
      write(segment, at, end, end);
    });
  });
}

template <class Word>
void repeat_words(const executor& on, const void* values, const bundled_sizes& bundles,
                  void* repeated) {
  expand(on, bundles, sizeof(Word),
         [=](index_t segment, index_t begin, index_t end, index_t limit) {
           Word value;
           std::memcpy(&value, static_cast<const char*>(values) + segment * sizeof(Word),
                       sizeof(Word));
           fill_ahead(repeated, begin, end, limit, value);
         });
}

}  // namespace

void offsets_on_cpu(const executor& on, const bundled_sizes& bundles, mutable_index_view offsets) {
  const std::size_t segments = bundles.sizes.size();
  for_each_range(on, segments, bundles_per_task << bundle_bits, [&](index_t begin, index_t end) {
    index_t offset = bundles.offsets[begin >> bundle_bits];
    for (index_t segment = begin; segment < end; ++segment) {
      store(offsets, segment, offset);
      offset += load(bundles.sizes, segment);
    }
  });
  store(offsets, static_cast<index_t>(segments), bundles.found.total);
}

void ids_from_sizes_on_cpu(const executor& on, const bundled_sizes& bundles,
                           mutable_index_view ids) {
  with_pointer(ids, [&]<class Id>(Id* to) {
    expand(on, bundles, sizeof(Id),
           [to](index_t segment, index_t begin, index_t end, index_t limit) {
             fill_ahead(to, begin, end, limit, static_cast<Id>(segment));
           });
  });
}

void ids_from_offsets_on_cpu(const executor& on, index_view offsets, mutable_index_view ids) {
  with_pointer(ids, [&]<class Id>(Id* to) {
    const tiling tiles = task_tiling(offsets, ids.size(), sizeof(Id));
    cpu_pieces(on, tiles, sizeof(Id)).for_each([&](const piece& part) {
      const index_t limit = part.base + part.end;
      for_each_part(tiles, part, [to, limit](index_t segment, index_t, index_t begin, index_t end) {
        fill_ahead(to, begin, end, limit, static_cast<Id>(segment));
      });
    });
  });
}

void repeat_on_cpu(const executor& on, input_array values, const bundled_sizes& bundles,
                   output_array repeated) {
  const std::size_t size = values.row_bytes();
  const auto* from = static_cast<const char*>(values.data);
  auto* to = static_cast<char*>(repeated.data);
  switch (size) {
    case 1: return repeat_words<std::uint8_t>(on, from, bundles, to);
    case 2: return repeat_words<std::uint16_t>(on, from, bundles, to);
    case 4: return repeat_words<std::uint32_t>(on, from, bundles, to);
    case 8: return repeat_words<std::uint64_t>(on, from, bundles, to);
    case 12: return repeat_words<std::array<std::uint32_t, 3>>(on, from, bundles, to);
    case 16: return repeat_words<std::array<std::uint64_t, 2>>(on, from, bundles, to);
    default:
      expand(on, bundles, size, [=](index_t segment, index_t begin, index_t end, index_t) {
        for (; begin < end; ++begin) std::memcpy(to + begin * size, from + segment * size, size);
      });
  }
}

}  // namespace twinfold::detail::segmented
