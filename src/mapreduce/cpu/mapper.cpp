#include "mapreduce/cpu/mapper.hpp"

#include <algorithm>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t pair_buffer_words = 1024;  // A quarter of a small first-level cache.
// Just under 8 MiB, so that a table of the shortest entries is emptied before its slots double.
constexpr std::size_t table_bytes = (8 << 20) - (64 << 10);
constexpr std::size_t bypass_buffer_words = 96 << 10;
constexpr std::size_t buffers_per_bypass = 256;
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
  const std::span<const word> pairs(pairs_.data(), std::exchange(cursor, pairs_.data()));
  if (buffers_to_bypass_ == 0) {
    combine_in_own_table(pairs);
  } else {
    counts_.pairs += shared_.merge({&pairs, 1}, scratch_, pool_);
    pairs_at_last_flush_ = counts_.pairs;
    --buffers_to_bypass_;
  }

  if (words > longest_entry_words)
    throw usage_error("the job emitted a key and value of over 2 GiB", "Emit shorter keys.");
  const std::size_t room =
      std::max(words, buffers_to_bypass_ == 0 ? pair_buffer_words : bypass_buffer_words);
  if (pairs_.size() < room + slack) pairs_.resize(room + slack);
  cursor = pairs_.data();
  limit = cursor + room;
}

void mapper::combine_in_own_table(std::span<const word> pairs) {
  if (pairs.empty()) return;
  const entry_format format = with_.job.format;
  const key_hasher hasher = with_.hasher;
  hashed_.resize(std::max(hashed_.size(), pairs.size() / format.words_for(0)));
  hashed_entry* next = hashed_.data();
  if (table_.stays_cached()) {
    for_each_entry(pairs, format, [&](const word* entry) {
      *next++ = {entry, hasher(entry, format)};
    });
  } else {
    for_each_entry(pairs, format, [&](const word* entry) {
      *next = {entry, hasher(entry, format)};
      table_.prefetch(next++->hash);
    });
  }
  const std::span<const hashed_entry> batch(hashed_.data(), next);
  table_.merge(batch, with_, pool_);
  counts_.pairs += batch.size();
  if (table_.entry_bytes() <= table_bytes) return;

  if (counts_.pairs - pairs_at_last_flush_ < 2 * table_.size())
    buffers_to_bypass_ = buffers_per_bypass;
  flush();
}

void mapper::flush() {
  shared_.merge(table_.blocks(), scratch_, pool_);
  table_.clear(pool_);
  pairs_at_last_flush_ = counts_.pairs;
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
