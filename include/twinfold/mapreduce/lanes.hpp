#pragma once
#include <cstddef>
#include <cstdint>

#include "twinfold/core/host_device.hpp"
#include "twinfold/io/column.hpp"

namespace twinfold {

/// A view of a row of 64-bit words: the value of a job that learns its value's size at run time.
template <class Word>
class basic_lanes {
 public:
  TWINFOLD_HOST_DEVICE basic_lanes(Word* data, std::size_t size) : data_(data), size_(size) {}

  TWINFOLD_HOST_DEVICE Word* data() const { return data_; }
  TWINFOLD_HOST_DEVICE std::size_t size() const { return size_; }
  TWINFOLD_HOST_DEVICE Word* begin() const { return data_; }
  TWINFOLD_HOST_DEVICE Word* end() const { return data_ + size_; }
  TWINFOLD_HOST_DEVICE Word& operator[](std::size_t index) const { return data_[index]; }

 private:
  Word* data_;
  std::size_t size_;
};

using lanes = basic_lanes<std::uint64_t>;
using const_lanes = basic_lanes<const std::uint64_t>;

template <>
struct detail::item_reader<const_lanes> {
  TWINFOLD_HOST_DEVICE static const_lanes read(const raw_column& items, std::size_t index) {
    return {reinterpret_cast<const std::uint64_t*>(items.data + index * items.width),
            items.width / sizeof(std::uint64_t)};
  }
};

}  // namespace twinfold
