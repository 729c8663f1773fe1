// Reads an array's values, with one switch on its type for many of them.
#pragma once
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "formats/arrow/table.hpp"
#include "twinfold/core/half.hpp"

namespace twinfold::arrow {

/// A two's complement integer, lowest word first.
using wide_integer = std::array<detail::word, 4>;

/// Up to `most` rows of a column, as places among its values or its dictionary's.
class value_window {
 public:
  static constexpr std::size_t most = detail::typed_batch::most_cells;

  value_window(const field& column, const array& data, std::size_t first, std::size_t count);

  /// Calls on_null(i) or on_value(i, value) for each row. A value is a bool, an int64_t, a
  /// uint64_t, a float, a double, a wide_integer or a string_view.
  void visit(auto&& on_null, auto&& on_value) const {
    const auto loop = [&](auto read) {
      for (std::size_t i = 0; i < count_; ++i) {
        if (places_[i] == none)
          on_null(i);
        else
          on_value(i, read(places_[i]));
      }
    };
    const std::size_t width = type_.width;
    const char* data = buffer(1);
    switch (type_.storage) {
      case storage::other:
      case storage::nulls: return loop([](std::size_t) { return std::int64_t{0}; });
      case storage::bits: return loop([=](std::size_t at) { return bit(data, at); });
      case storage::signed_integers:
        if (width == 8) return loop([=](std::size_t at) { return load<std::int64_t>(data, at); });
        return loop([=](std::size_t at) { return signed_at(data, width, at); });
      case storage::unsigned_integers:
        return loop([=](std::size_t at) { return unsigned_at(data, width, at); });
      case storage::floats:
        if (width == 8) return loop([=](std::size_t at) { return load<double>(data, at); });
        return loop([=](std::size_t at) {
          return width == 4 ? load<float>(data, at) : static_cast<float>(load<float16>(data, at));
        });
      case storage::decimals: return loop([=](std::size_t at) { return wide_at(data, width, at); });
      case storage::offset_text:
        return loop([=, text = buffer(2)](std::size_t at) {
          return std::string_view(text + signed_at(data, width, at),
                                  text + signed_at(data, width, at + 1));
        });
      case storage::viewed_text:
        return loop([=, this](std::size_t at) { return viewed(data, at); });
      case storage::fixed_text:
        return loop([=](std::size_t at) { return std::string_view(data + at * width, width); });
    }
  }

 private:
  static constexpr std::size_t none = ~std::size_t{0};

  template <class T>
  static T load(const char* data, std::size_t at) {
    T value;
    std::memcpy(&value, data + at * sizeof value, sizeof value);
    return value;
  }
  static bool bit(const char* bits, std::size_t at) { return (bits[at / 8] >> (at % 8) & 1) != 0; }
  static std::int64_t signed_at(const char* data, std::size_t width, std::size_t at) {
    if (width == 4) return load<std::int32_t>(data, at);
    if (width == 8) return load<std::int64_t>(data, at);
    return width == 2 ? load<std::int16_t>(data, at) : load<std::int8_t>(data, at);
  }
  static std::uint64_t unsigned_at(const char* data, std::size_t width, std::size_t at) {
    return static_cast<std::uint64_t>(signed_at(data, width, at)) &
           ~std::uint64_t{0} >> (64 - 8 * width);
  }
  static wide_integer wide_at(const char* data, std::size_t width, std::size_t at) {
    wide_integer value;
    value.fill(load<std::int8_t>(data, (at + 1) * width - 1) < 0 ? ~detail::word{0} : 0);
    std::memcpy(value.data(), data + at * width, width);
    return value;
  }

  /// A view is a size, and then up to 12 bytes, or else a prefix, a buffer and an offset.
  std::string_view viewed(const char* views, std::size_t at) const {
    const char* view = views + 16 * at;
    const auto size = load<std::uint32_t>(view, 0);
    if (size <= 12) return {view + 4, size};
    return {buffer(2 + load<std::uint32_t>(view, 2)) + load<std::uint32_t>(view, 3), size};
  }

  const char* buffer(std::size_t index) const {
    return index < values_.buffers.size() ? static_cast<const char*>(values_.buffers[index])
                                          : nullptr;
  }
  void mark_nulls(const array& data);

  const type& type_;
  const array& values_;
  std::size_t count_;
  std::array<std::size_t, most> places_;
};

/// The same as `value_window::visit`, for a whole array.
void visit_all(const field& column, const array& data, auto&& on_null, auto&& on_value) {
  for (std::size_t first = 0; first < data.length; first += value_window::most)
    value_window(column, data, first, std::min(value_window::most, data.length - first))
        .visit([&](std::size_t i) { on_null(first + i); },
               [&](std::size_t i, auto value) { on_value(first + i, value); });
}

}  // namespace twinfold::arrow
