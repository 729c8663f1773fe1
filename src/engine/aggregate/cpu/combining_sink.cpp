#include "engine/aggregate/cpu/combining_sink.hpp"

#include <algorithm>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t longest_entry_words = std::size_t{1} << 28;
constexpr std::size_t most_kept_words = 64 << 10;

}  // namespace

std::span<const word> entry_space::take_entries() {
  return {start_, std::exchange(cursor, start_)};
}

void entry_space::make_room(std::size_t words) {
  if (words > longest_entry_words)
    throw usage_error("the job emitted a key and value of over 2 GiB", "Emit shorter keys.");
  const std::size_t needed = words + slack;
  if (needed > most_kept_words) {
    pages_ = mapped_pages(needed * sizeof(word));
  } else {
    if (is_large()) pages_ = {};
    if (kept_.size() < needed) kept_.resize(needed);
  }
  cursor = start_ = is_large() ? reinterpret_cast<word*>(pages_.data()) : kept_.data();
  limit = start_ + words;
}

void combining_sink::discarded_entries::drain(std::size_t words) {
  make_room(std::max(words, std::size_t{256}));
}

combining_sink::combining_sink(const combiner& with, partitions::inlet& onward, memory_pool& pool)
    : job_(with.job), onward_(onward), cache_(with, onward, pool) {}

void combining_sink::add(const record_batch& records) {
  job_.map(job_.job, job_.format, records, *this);
  if (is_large()) drain(0);
}

void combining_sink::try_out(const record_batch& records) {
  job_.map(job_.job, job_.format, records, discarded_);
  if (discarded_.is_large()) discarded_.drain(0);
}

void combining_sink::drain(std::size_t words) {
  pairs_ += cache_.add(take_entries());
  make_room(std::max(words, cache_.buffer_words()));
}

std::uint64_t combining_sink::finish() {
  drain(0);
  cache_.flush();
  onward_.flush();
  return pairs_;
}

}  // namespace twinfold::cpu
