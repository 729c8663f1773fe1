#pragma once
#include <cstddef>
#include <iterator>
#include <type_traits>

#include "twinfold/core/bytes.hpp"
#include "twinfold/core/view.hpp"

namespace twinfold {

/// A key with its value, or with a `column` of its values.
template <class Key, class Value>
struct keyed {
  Key key;
  Value value;
};

namespace detail {

/// The width of items that differ in size.
inline constexpr std::size_t any_width = ~std::size_t{0};

/// Items end to end, in the memory of either device. Those of `any_width` have offsets.
struct raw_column {
  std::size_t width = 0;
  char* data = nullptr;
  index_t* offsets = nullptr;

  TWINFOLD_HOST_DEVICE bool varies() const { return width == any_width; }
  TWINFOLD_HOST_DEVICE std::size_t start_of(std::size_t index) const {
    return varies() ? static_cast<std::size_t>(offsets[index]) : index * width;
  }
  TWINFOLD_HOST_DEVICE bytes operator[](std::size_t index) const {
    return {data + start_of(index), start_of(index + 1) - start_of(index)};
  }
  TWINFOLD_HOST_DEVICE raw_column from(std::size_t first) const {
    return varies() ? raw_column{width, data, offsets + first}
                    : raw_column{width, data + first * width};
  }
};

template <class T>
struct item_reader {
  TWINFOLD_HOST_DEVICE static const T& read(const raw_column& items, std::size_t index) {
    return reinterpret_cast<const T*>(items.data)[index];
  }
};

template <>
struct item_reader<bytes> {
  TWINFOLD_HOST_DEVICE static bytes read(const raw_column& items, std::size_t index) {
    const index_t start = items.offsets[index];
    return {items.data + start, static_cast<std::size_t>(items.offsets[index + 1] - start)};
  }
};

/// Steps through a copy of a view that has `[]`.
template <class View, class Item>
class index_iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using iterator_concept = std::forward_iterator_tag;
  using value_type = Item;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = Item;

  index_iterator() = default;
  TWINFOLD_HOST_DEVICE index_iterator(const View& view, std::size_t index)
      : view_(view), index_(index) {}

  TWINFOLD_HOST_DEVICE Item operator*() const { return view_[index_]; }
  TWINFOLD_HOST_DEVICE index_iterator& operator++() {
    ++index_;
    return *this;
  }
  TWINFOLD_HOST_DEVICE index_iterator operator++(int) { return {view_, index_++}; }
  TWINFOLD_HOST_DEVICE bool operator==(const index_iterator& other) const {
    return index_ == other.index_;
  }

 private:
  View view_;
  std::size_t index_ = 0;
};

}  // namespace detail

/// A view of keys or values that lie in one flat array: of a fixed size, or `bytes`.
template <class T>
class column {
  static constexpr bool is_text = std::is_same_v<T, bytes>;
  static constexpr bool is_array =
      std::is_reference_v<decltype(detail::item_reader<T>::read({}, 0))>;

 public:
  using value_type = T;

  column() = default;
  TWINFOLD_HOST_DEVICE column(detail::raw_column items, std::size_t size)
      : items_(items), size_(size) {}

  TWINFOLD_HOST_DEVICE std::size_t size() const { return size_; }
  TWINFOLD_HOST_DEVICE bool empty() const { return size_ == 0; }
  TWINFOLD_HOST_DEVICE decltype(auto) operator[](std::size_t index) const {
    return detail::item_reader<T>::read(items_, index);
  }
  TWINFOLD_HOST_DEVICE auto begin() const { return iterator_at(0); }
  TWINFOLD_HOST_DEVICE auto end() const { return iterator_at(size_); }

  TWINFOLD_HOST_DEVICE const T* data() const requires is_array {
    return reinterpret_cast<const T*>(items_.data);
  }

  /// Item i is the bytes of `text()` from `offsets()[i]` to `offsets()[i + 1]`.
  TWINFOLD_HOST_DEVICE const char* text() const requires is_text { return items_.data; }
  TWINFOLD_HOST_DEVICE const index_t* offsets() const requires is_text { return items_.offsets; }

 private:
  TWINFOLD_HOST_DEVICE auto iterator_at(std::size_t index) const {
    if constexpr (is_array)
      return data() + index;
    else
      return detail::index_iterator<column, T>(*this, index);
  }

  detail::raw_column items_;
  std::size_t size_ = 0;
};

}  // namespace twinfold
