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

}  // namespace

memory_budget::memory_budget(std::size_t limit, unsigned threads) : limit_(limit) {
  const std::size_t usable = limit - std::min(program_size, limit / 3);
  const std::size_t scratch = std::min(usable / 5 * 2, most_scratch * threads);
  scratch_per_thread_ = std::max(scratch / threads, least_scratch);
  // Ordering needs an address for each entry, which is up to a quarter more.
  capacity_ = (usable - scratch) / 5 * 4;
  region_size_ = std::bit_floor(
      std::clamp(capacity_ / (regions_per_thread * threads), smallest_region, largest_region));
}

unsigned memory_budget::most_threads(std::size_t limit) {
  return static_cast<unsigned>(std::clamp<std::size_t>(limit / memory_per_thread, 2, ~0U));
}

}  // namespace twinfold::detail
