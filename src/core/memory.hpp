// Memory for tables. Filling gigabytes through 4 KiB page faults costs more than hashing does,
// so all of it comes in huge pages where the system has them.
#pragma once
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/memory_budget.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

/// Zeroed pages that take memory only once touched. Throws std::bad_alloc.
class mapped_pages {
 public:
  mapped_pages() = default;
  explicit mapped_pages(std::size_t size);

  char* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  struct unmap {
    std::size_t size;
    void operator()(void* mapping) const;
  };

  std::unique_ptr<void, unmap> mapping_{nullptr, unmap{0}};
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Zeroed at first, on huge pages, and readable a page past its end.
template <class T>
class large_array {
 public:
  large_array() = default;
  explicit large_array(std::size_t size) : pages_(size * sizeof(T)) {}

  T* data() const { return reinterpret_cast<T*>(pages_.data()); }
  std::size_t size() const { return pages_.size() / sizeof(T); }

 private:
  mapped_pages pages_;
};

/// Gives back the whole huge pages between two places in `mapped_pages`, whose contents are lost.
void discard_pages(const void* begin, const void* end);

/// Hands out blocks whose sizes are powers of two, and unmaps them all when it ends.
///
/// Each worker has its own, so there are no locks and no two threads fault on one huge page.
/// A block may be released to any pool that ends together with the one it came from.
class memory_pool {
 public:
  /// It counts what it maps against `budget`, but never refuses.
  explicit memory_pool(memory_budget& budget) : claim_(budget) {}

  /// At least `words` words, with any contents. A vector load may run past their end.
  std::span<word> allocate(std::size_t words);
  void release(std::span<word> block);

  const memory_budget& budget() const { return claim_.budget(); }

 private:
  memory_claim claim_;
  std::vector<mapped_pages> regions_;
  std::array<std::vector<word*>, 64> free_by_log_size_;
};

}  // namespace twinfold::detail
