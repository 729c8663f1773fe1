#include "formats/parquet/bit_packing.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/parquet/bit_packing.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::parquet::HWY_NAMESPACE {
namespace {

#if HWY_CAP_GE256
namespace hn = hwy::HWY_NAMESPACE;

constexpr unsigned widest_in_lane = 25;  // It may start at any bit of a byte.

/// For each of a group's values: its four bytes within its half's load, and its first bit in those.
struct group_layout {
  std::uint32_t bytes[8];
  std::uint32_t shifts[8];
};

constexpr auto group_layouts = [] {
  std::array<group_layout, widest_in_lane + 1> all{};
  for (unsigned width = 0; width <= widest_in_lane; ++width) {
    for (unsigned lane = 0; lane < 8; ++lane) {
      const unsigned first = lane * width / 8 - (lane < 4 ? 0 : width / 2);
      all[width].bytes[lane] = first * 0x01010101 + 0x03020100;
      all[width].shifts[lane] = lane * width % 8;
    }
  }
  return all;
}();

void unpack_in_vectors(const char* packed, unsigned width, std::size_t groups, std::uint32_t* out) {
  const hn::FixedTag<std::uint32_t, 8> lanes;
  const hn::FixedTag<std::uint8_t, 32> whole;
  const hn::Half<decltype(whole)> half;
  const auto bytes = hn::LoadU(lanes, group_layouts[width].bytes);
  const auto shifts = hn::LoadU(lanes, group_layouts[width].shifts);
  const auto mask = hn::Set(lanes, (1U << width) - 1);
  const auto* next = reinterpret_cast<const std::uint8_t*>(packed);
  for (; groups != 0; --groups, next += width, out += 8) {
    const auto loaded =
        hn::Combine(whole, hn::LoadU(half, next + width / 2), hn::LoadU(half, next));
    hn::StoreU(hn::And(hn::Shr(hn::TableLookupBytes(loaded, bytes), shifts), mask), lanes, out);
  }
}
#endif

void unpack(const char* packed, unsigned width, std::size_t groups, std::uint32_t* out) {
#if HWY_CAP_GE256
  if (width <= widest_in_lane) return unpack_in_vectors(packed, width, groups, out);
#endif
  const detail::word mask = (detail::word{1} << width) - 1;
  for (std::size_t i = 0, bit = 0; i < 8 * groups; ++i, bit += width)
    out[i] = static_cast<std::uint32_t>(detail::load_word(packed + bit / 8) >> bit % 8 & mask);
}

// The compiler makes vectors of this loop, for each target.
std::uint32_t find_greatest(const std::uint32_t* values, std::size_t count) {
  std::uint32_t greatest = 0;
  for (std::size_t i = 0; i < count; ++i) greatest = std::max(greatest, values[i]);
  return greatest;
}

}  // namespace
}  // namespace twinfold::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::parquet {

HWY_EXPORT(unpack);
HWY_EXPORT(find_greatest);

void unpack_groups(const char* packed, unsigned width, std::size_t groups, std::uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack)(packed, width, groups, out);
}

std::uint32_t greatest_of(const std::uint32_t* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(find_greatest)(values, count);
}

}  // namespace twinfold::parquet
#endif
