#include "core/memory_budget.hpp"

#include <bit>

namespace twinfold::detail {
namespace {

constexpr std::size_t program_size = 16 << 20;  // Its code, its libraries and a source's first MiB.
constexpr std::size_t memory_per_thread = 12 << 20;
constexpr std::size_t least_scratch = 64 << 10;  // For each thread, as is the next.
constexpr std::size_t most_scratch = 128 << 20;
constexpr std::size_t smallest_region = 16 << 10;
constexpr std::size_t largest_region = 32 << 20;
constexpr std::size_t regions_per_thread = 16;
// The limit is at least this many times the entries that all threads work on, as each has copies.
constexpr std::size_t room_per_entry = 64;
constexpr std::size_t shortest_long_entry = 4 << 10;

}  // namespace

memory_budget::memory_budget(std::size_t limit, unsigned threads)
    : limit_(limit),
      longest_usual_entry_(std::max(limit / (room_per_entry * threads), shortest_long_entry)) {
  const std::size_t usable = limit - std::min(program_size, limit / 3);
  const std::size_t scratch = std::min(usable / 5 * 2, most_scratch * threads);
  scratch_per_thread_ = std::max(scratch / threads, least_scratch);
  // Ordering needs an address for each entry, which is up to a quarter more.
  capacity_ = (usable - scratch) / 5 * 4;
  region_size_ = std::bit_floor(
      std::clamp(capacity_ / (regions_per_thread * threads), smallest_region, largest_region));
}

std::size_t memory_budget::threads_for_entry(std::size_t bytes) const {
  return std::max(limit_ / (room_per_entry * bytes), std::size_t{1});
}

unsigned memory_budget::most_threads(std::size_t limit) {
  return static_cast<unsigned>(std::clamp<std::size_t>(limit / memory_per_thread, 2, ~0U));
}

}  // namespace twinfold::detail
