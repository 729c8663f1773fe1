#pragma once
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "twinfold/core/host_device.hpp"

namespace twinfold::detail::segmented {

inline constexpr std::size_t line_bytes = 64;

/// Has the cache fetch the start of a row. The core's own prefetcher follows a longer one.
template <class Item>
TWINFOLD_DETAIL_INLINE void prefetch_row(const Item* row, std::size_t width) {
  constexpr std::size_t most_bytes = 1024;
  for (std::size_t at = 0; at < std::min(width * sizeof(Item), most_bytes); at += line_bytes)
    __builtin_prefetch(reinterpret_cast<const char*>(row) + at);
}

/// Call it for each line of an array that is read in order. While one block of four pages is read,
/// it fetches the next from its pages by turns: a core follows each page as a stream of its own,
/// and four streams bring a third more than one.
TWINFOLD_DETAIL_INLINE void prefetch_across_pages(const void* read) {
  constexpr std::size_t page = 4096, pages = 4, block = pages * page;
  const std::size_t within = reinterpret_cast<std::uintptr_t>(read) % block;
  const std::size_t line = within / line_bytes;
  __builtin_prefetch(static_cast<const char*>(read) +
                     (block - within + line % pages * page + line / pages * line_bytes));
}

}  // namespace twinfold::detail::segmented
