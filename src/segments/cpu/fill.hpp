#pragma once
#include <cstring>

#include "twinfold/core/view.hpp"

namespace twinfold::detail::segmented {

/// Sets items `begin` to `end` of `to`, which needs no alignment, and may spoil those up to
/// `limit`. Whole blocks are written, so short segments all take the same branches; the next
/// segment then covers what was too much.
template <class T>
TWINFOLD_DETAIL_INLINE void fill_ahead(void* to, index_t begin, index_t end, index_t limit,
                                       T value) {
  constexpr index_t block = sizeof(T) < 2 ? 16 : 8;
  char* const bytes = static_cast<char*>(to);
  if (end + block > limit) [[unlikely]] {
    for (; begin < end; ++begin) std::memcpy(bytes + begin * sizeof(T), &value, sizeof(T));
    return;
  }
  do {
    for (index_t i = 0; i < block; ++i)
      std::memcpy(bytes + (begin + i) * sizeof(T), &value, sizeof(T));
    begin += block;
  } while (begin < end);
}

}  // namespace twinfold::detail::segmented
