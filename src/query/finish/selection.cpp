#include "query/finish/selection.hpp"

#include <array>
#include <bit>

namespace twinfold::detail {

// Radix selection: a histogram of the highest bits that differ says which values to keep. No loop
// branches on the data, as a quickselect's would.
std::pair<std::int64_t, std::int64_t> select_in_memory(std::span<std::int64_t> values,
                                                       std::size_t below, std::size_t above) {
  constexpr std::size_t few = 24;
  constexpr int bucket_bits = 8;
  while (values.size() > few) {
    std::int64_t least = values[0];
    std::int64_t most = least;
    for (const std::int64_t value : values) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
    if (least == most) return {least, least};
    const auto base = static_cast<word>(least);
    const int shift =
        std::max(0, static_cast<int>(std::bit_width(static_cast<word>(most) - base)) - bucket_bits);
    const auto bucket_of = [=](std::int64_t value) {
      return (static_cast<word>(value) - base) >> shift;
    };
    std::array<std::uint32_t, 1 << bucket_bits> counts = {};
    for (const std::int64_t value : values) ++counts[bucket_of(value)];

    word first = 0;
    for (; below >= counts[first]; ++first) {
      below -= counts[first];
      above -= counts[first];
    }
    if (above >= counts[first]) {
      // The two are the greatest of their bucket, and the least of all after it.
      for (const std::int64_t value : values) {
        const bool is_after = bucket_of(value) > first;
        least = std::max(least, is_after ? least : value);
        most = std::min(most, is_after ? value : most);
      }
      return {least, most};
    }
    std::size_t kept = 0;
    for (const std::int64_t value : values) {
      values[kept] = value;
      kept += bucket_of(value) == first ? 1 : 0;
    }
    values = values.first(kept);
  }
  return select_in_memory<std::int64_t>(values, below, above);
}

}  // namespace twinfold::detail
