// Reads and writes the integers of an index view. Outside the checks, 32 bits are read as unsigned:
// that is right for all that passes them, and halves the forms of every loop.
#pragma once
#include <cstdint>

#include "twinfold/core/view.hpp"

namespace twinfold::detail::segmented {

template <class T>
TWINFOLD_HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
TWINFOLD_HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

TWINFOLD_HOST_DEVICE constexpr index_t clamped(index_t value, index_t least, index_t most) {
  return lesser(greater(value, least), most);
}

TWINFOLD_HOST_DEVICE inline index_t load(index_view from, index_t at) {
  return from.is_wide() ? static_cast<const index_t*>(from.data())[at]
                        : static_cast<const std::uint32_t*>(from.data())[at];
}

TWINFOLD_HOST_DEVICE inline index_t load_signed(index_view from, index_t at) {
  const index_t value = load(from, at);
  return from.is_signed() && !from.is_wide() ? static_cast<std::int32_t>(value) : value;
}

TWINFOLD_HOST_DEVICE inline void store(mutable_index_view to, index_t at, index_t value) {
  if (to.is_wide())
    static_cast<index_t*>(to.data())[at] = value;
  else
    static_cast<std::uint32_t*>(to.data())[at] = static_cast<std::uint32_t>(value);
}

/// Calls `use` with the view's pointer, so that a loop is compiled for each width.
template <class Void>
decltype(auto) with_pointer(basic_index_view<Void> view, auto&& use) {
  constexpr bool is_const = std::is_const_v<Void>;
  using wide = std::conditional_t<is_const, const index_t, index_t>;
  using narrow = std::conditional_t<is_const, const std::uint32_t, std::uint32_t>;
  return view.is_wide() ? use(static_cast<wide*>(view.data()))
                        : use(static_cast<narrow*>(view.data()));
}

}  // namespace twinfold::detail::segmented
