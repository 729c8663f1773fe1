#include "mapreduce/cpu/mapper.hpp"

#include <algorithm>

#include "twinfold/core/error.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t pair_buffer_words = 1024;  // A quarter of a small first-level cache.
constexpr std::size_t table_bytes = 6 << 20;
constexpr std::size_t longest_entry_words = std::size_t{1} << 28;

}  // namespace

mapper::mapper(const combiner& with, partitions& shared, memory_pool& pool)
    : with_(with), shared_(shared), pool_(pool) {}

void mapper::map(const chunk& part) {
  scanner_.scan(part, [this](const record_batch& batch) {
    with_.job.map(with_.job.job, with_.job.format, batch, *this);
    counts_.records += batch.count;
  });
  counts_.bytes += part.text.size();
}

void mapper::drain(std::size_t words) {
  const entry_format format = with_.job.format;
  const key_hasher hasher = with_.hasher;
  hashed_entry* next = hashed_.data();
  for_each_entry({pairs_.data(), cursor}, format, [&](const word* entry) {
    *next++ = {entry, hasher(entry, format)};
  });
  const std::span<const hashed_entry> batch(hashed_.data(), next);
  cursor = pairs_.data();
  if (!batch.empty()) table_.merge(batch, with_, pool_);
  counts_.pairs += batch.size();
  if (table_.entry_bytes() > table_bytes) flush();

  if (words > longest_entry_words)
    throw usage_error("the job emitted a key and value of over 2 GiB", "Emit shorter keys.");
  const std::size_t room = std::max(words, pair_buffer_words);
  if (pairs_.size() < room + slack) pairs_.resize(room + slack);
  hashed_.resize(pair_buffer_words / format.words_for(0) + 1);
  cursor = pairs_.data();
  limit = cursor + room;
}

void mapper::flush() {
  shared_.merge(table_.blocks(), scratch_, pool_);
  table_.clear(pool_);
}

void mapper::finish() {
  drain(0);
  flush();
}

void mapper::add_counts_to(phase_statistics& total) const {
  total.bytes += counts_.bytes;
  total.records += counts_.records;
  total.pairs += counts_.pairs;
}

}  // namespace twinfold::cpu
