#include "mapreduce/cpu/mapper.hpp"

#include <algorithm>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t longest_entry_words = std::size_t{1} << 28;

}  // namespace

mapper::mapper(const combiner& with, partitions::inlet& onward, memory_pool& pool)
    : with_(with), onward_(onward), cache_(with, onward, pool) {}

void mapper::map(const chunk& part) {
  scanner_.scan(part, [this](const record_batch& batch) {
    with_.job.map(with_.job.job, with_.job.format, batch, *this);
    counts_.records += batch.count;
  });
  counts_.bytes += part.text.size();
}

void mapper::drain(std::size_t words) {
  counts_.pairs += cache_.add({pairs_.data(), std::exchange(cursor, pairs_.data())});
  if (words > longest_entry_words)
    throw usage_error("the job emitted a key and value of over 2 GiB", "Emit shorter keys.");
  const std::size_t room = std::max(words, cache_.buffer_words());
  if (pairs_.size() < room + slack) pairs_.resize(room + slack);
  cursor = pairs_.data();
  limit = cursor + room;
}

void mapper::finish() {
  drain(0);
  cache_.flush();
  onward_.flush();
}

void mapper::add_counts_to(phase_statistics& total) const {
  total.bytes += counts_.bytes;
  total.records += counts_.records;
  total.pairs += counts_.pairs;
}

}  // namespace twinfold::cpu
