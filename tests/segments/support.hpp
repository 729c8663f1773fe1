#pragma once
#include <gtest/gtest.h>

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "support/backends.hpp"

namespace test {

using size_list = std::vector<twinfold::index_t>;

using twinfold::index_t;

/// Bytes on one device, between two margins that must stay as they were made.
class guarded_bytes {
 public:
  static constexpr char poison = 0x5A;

  /// Begins `skew` bytes past an aligned address. With no `contents`, it is all poison.
  guarded_bytes(bool is_on_gpu, const void* contents, std::size_t size, std::size_t skew);

  char* data() const { return memory_.get() + start_; }
  std::size_t size() const { return size_; }

  /// Fails the test where a margin was written.
  void read(void* to) const;

 private:
  bool is_on_gpu_;
  std::size_t start_;
  std::size_t size_;
  std::shared_ptr<char> memory_;
};

template <class T>
struct array {
  T* data() const { return reinterpret_cast<T*>(bytes.data()); }
  std::size_t size() const { return bytes.size() / sizeof(T); }
  std::span<T> span() const { return {data(), size()}; }
  twinfold::matrix_view<T> rows(std::size_t width) const { return {data(), size() / width, width}; }

  std::vector<T> read() const {
    std::vector<T> items(size());
    bytes.read(items.data());
    return items;
  }

  guarded_bytes bytes;
};

/// Runs a test on the CPU and on the GPU, with arrays in the memory of each.
class on_each_device : public on_each_backend {
 protected:
  void SetUp() override;

  static bool is_gpu() { return GetParam() == twinfold::device::gpu; }

  template <class T>
  array<T> upload(const std::vector<T>& items) const {
    return {{on.is_gpu(), items.data(), items.size() * sizeof(T), skew * alignof(T)}};
  }

  template <class T>
  array<T> poisoned(std::size_t size) const {
    return {{on.is_gpu(), nullptr, size * sizeof(T), skew * alignof(T)}};
  }

  /// Calls `check` with the sizes of some segments: those on each side of every edge between the
  /// kernels' tiles, and seeded random ones. Now and then, arrays are not aligned for vectors.
  void for_each_shape(const std::function<void(const std::vector<index_t>&)>& check,
                      index_t most_items = index_t{1} << 30);

  twinfold::executor on = twinfold::on_cpu(twinfold::context({.threads = 3}));
  std::size_t skew = 0;
};

std::vector<index_t> offsets_of(const std::vector<index_t>& sizes);

template <class To, class From>
std::vector<To> as(const std::vector<From>& numbers) {
  std::vector<To> converted(numbers.size());
  To* to = converted.data();
  for (const From* from = numbers.data(); from != numbers.data() + numbers.size(); ++from)
    *to++ = static_cast<To>(*from);
  return converted;
}

void fill_with_noise(void* bytes, std::size_t size);

/// Seeded random bits.
template <class T>
std::vector<T> noise(std::size_t count) {
  std::vector<T> items(count);
  fill_with_noise(items.data(), count * sizeof(T));
  return items;
}

testing::AssertionResult same_bytes(const void* actual, std::size_t actual_count,
                                    const void* expected, std::size_t expected_count,
                                    std::size_t item_size);

/// Names the first item that differs, where EXPECT_EQ would print them all.
template <class T>
testing::AssertionResult same_bytes(const std::vector<T>& actual, const std::vector<T>& expected) {
  return same_bytes(actual.data(), actual.size(), expected.data(), expected.size(), sizeof(T));
}

}  // namespace test

#define TEST_ON_EACH_DEVICE(suite)                                                        \
  INSTANTIATE_TEST_SUITE_P(On, suite,                                                     \
                           testing::Values(twinfold::device::cpu, twinfold::device::gpu), \
                           test::backend_name)
