#include "core/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

namespace twinfold::detail {
namespace {

constexpr std::size_t small_page = 4096;
constexpr std::size_t huge_page = std::size_t{2} << 20;

std::size_t log_size(std::size_t power_of_two) {
  return static_cast<std::size_t>(std::countr_zero(power_of_two));
}

}  // namespace

mapped_pages::mapped_pages(std::size_t size) : size_(size) {
  // Room to align the start, which also leaves at least one page to read past the end. What is too
  // small for a huge page takes no such room, since `ulimit -v` counts it.
  const std::size_t alignment = size < huge_page ? small_page : huge_page;
  std::size_t room = size + alignment + small_page;
  void* start = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {start, unmap{room}};
  data_ = static_cast<char*>(std::align(alignment, size, start, room));
  if (alignment == huge_page) madvise(data_, size, MADV_HUGEPAGE);
}

void mapped_pages::unmap::operator()(void* mapping) const { munmap(mapping, size); }

void discard_pages(const void* begin, const void* end) {
  void* first = const_cast<void*>(begin);
  auto size =
      static_cast<std::size_t>(static_cast<const char*>(end) - static_cast<const char*>(begin));
  if (std::align(huge_page, huge_page, first, size) != nullptr)
    madvise(first, size / huge_page * huge_page, MADV_DONTNEED);
}

std::span<word> memory_pool::allocate(std::size_t words) {
  const std::size_t wanted = std::bit_ceil(words);
  std::size_t size = wanted;
  const std::size_t largest = std::max(wanted, claim_.budget().region_size() / sizeof(word));
  while (size < largest && free_by_log_size_[log_size(size)].empty()) size *= 2;

  std::vector<word*>& free = free_by_log_size_[log_size(size)];
  if (free.empty()) {
    free.push_back(reinterpret_cast<word*>(regions_.emplace_back(size * sizeof(word)).data()));
    claim_.add(size * sizeof(word));
  }
  word* block = free.back();
  free.pop_back();
  for (; size > wanted; size /= 2) release({block + size / 2, size / 2});
  return {block, size};
}

void memory_pool::release(std::span<word> block) {
  if (block.empty()) return;
  if (block.size_bytes() > claim_.budget().region_size())
    discard_pages(block.data(), block.data() + block.size());
  free_by_log_size_[log_size(block.size())].push_back(block.data());
}

}  // namespace twinfold::detail
