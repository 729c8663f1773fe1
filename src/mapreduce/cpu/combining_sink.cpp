#include "mapreduce/cpu/combining_sink.hpp"

#include <algorithm>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t longest_entry_words = std::size_t{1} << 28;
constexpr std::size_t most_spare_words = 64 << 10;

void make_room(entry_buffer& buffer, std::vector<word>& space, std::size_t words) {
  if (words > longest_entry_words)
    throw usage_error("the job emitted a key and value of over 2 GiB", "Emit shorter keys.");
  if (space.size() > words + most_spare_words) space = std::vector<word>();
  if (space.size() < words + entry_buffer::slack) space.resize(words + entry_buffer::slack);
  buffer.cursor = space.data();
  buffer.limit = space.data() + words;
}

}  // namespace

void combining_sink::discarded_entries::drain(std::size_t words) {
  make_room(*this, space_, std::max(words, std::size_t{256}));
}

combining_sink::combining_sink(const combiner& with, partitions::inlet& onward, memory_pool& pool)
    : job_(with.job), onward_(onward), cache_(with, onward, pool) {}

void combining_sink::add(const record_batch& records) {
  job_.map(job_.job, job_.format, records, *this);
}

void combining_sink::try_out(const record_batch& records) {
  job_.map(job_.job, job_.format, records, discarded_);
}

void combining_sink::drain(std::size_t words) {
  pairs_ += cache_.add({entries_.data(), std::exchange(cursor, entries_.data())});
  make_room(*this, entries_, std::max(words, cache_.buffer_words()));
}

std::uint64_t combining_sink::finish() {
  drain(0);
  cache_.flush();
  onward_.flush();
  return pairs_;
}

}  // namespace twinfold::cpu
