#include "mapreduce/cpu/mapper.hpp"

#include <algorithm>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t longest_entry_words = std::size_t{1} << 28;

void make_room(pair_buffer& buffer, std::vector<word>& space, std::size_t words) {
  if (words > longest_entry_words)
    throw usage_error("the job emitted a key and value of over 2 GiB", "Emit shorter keys.");
  if (space.size() < words + pair_buffer::slack) space.resize(words + pair_buffer::slack);
  buffer.cursor = space.data();
  buffer.limit = space.data() + words;
}

class discarded_pairs final : public pair_buffer {
  void drain(std::size_t words) override {
    make_room(*this, space_, std::max(words, std::size_t{256}));
  }

  std::vector<word> space_;
};

}  // namespace

mapper::mapper(const combiner& with, partitions::inlet& onward, memory_pool& pool)
    : with_(with), onward_(onward), cache_(with, onward, pool) {}

void mapper::map(const chunk& part) {
  const erased_job& job = with_.job;
  discarded_pairs discarded;
  scanner_.scan(
      part,
      [&](const record_batch& batch) {
        job.map(job.job, job.format, batch, *this);
        counts_.records += batch.count;
      },
      [&](const record_batch& batch) { job.map(job.job, job.format, batch, discarded); });
  counts_.bytes += part.text.size();
}

void mapper::drain(std::size_t words) {
  counts_.pairs += cache_.add({pairs_.data(), std::exchange(cursor, pairs_.data())});
  make_room(*this, pairs_, std::max(words, cache_.buffer_words()));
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
