#include "query/aggregates/count_distinct.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <set>
#include <string>

#include "engine/sort/ordered_ranges.hpp"
#include "engine/spill/entry_writer.hpp"
#include "query/finish/group_view.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t most_buckets = 512;

/// Integers and texts are never the same value, so each kind is counted by itself.
std::size_t count_in_memory(const group_entries& group, std::uint32_t collected) {
  finishing_scratch& scratch = group.scratch();
  scratch.integers.clear();
  scratch.texts.clear();
  group.for_each_run(
      collected, [&](const integer_run& run) { run.append_to(scratch.integers); },
      [&](const text_run& run) {
        run.for_each([&](bytes text) { scratch.texts.push_back(text); });
      });
  return scratch.duplicates.remove(std::span(scratch.integers)) +
         scratch.duplicates.remove(std::span(scratch.texts));
}

/// For a large group with few different values, or very long ones, which no hash can spread.
std::optional<std::size_t> count_if_few(const group_entries& group, std::uint32_t collected) {
  constexpr std::size_t most_values = 256;
  std::set<std::int64_t> integers;
  std::set<std::string, std::less<>> texts;
  std::size_t text_bytes = 0;
  bool are_many = false;
  std::vector<std::int64_t> values;
  group.for_each_run(
      collected,
      [&](const integer_run& run) {
        if (are_many) return;
        values.clear();
        run.append_to(values);
        integers.insert(values.begin(), values.end());
        are_many = integers.size() > most_values;
      },
      [&](const text_run& run) {
        run.for_each([&](std::string_view text) {
          if (are_many || texts.contains(text)) return;
          are_many = texts.size() > most_values ||
                     text_bytes > group.scope().budget().scratch_per_thread();
          if (!are_many) text_bytes += texts.emplace(text).first->size();
        });
      });
  return are_many ? std::nullopt : std::optional(integers.size() + texts.size());
}

/// One thread's values, by a few bits of their hashes.
class bucket_writer {
 public:
  bucket_writer(entry_writer& out, const memory_budget& budget, word seed, std::size_t buckets)
      : writer_(out, {}, budget),
        seed_(seed),
        integers_(buckets),
        texts_(buckets),
        bucket_bytes_(std::min(budget.scratch_per_thread() / (4 * buckets), std::size_t{4096})) {}

  void add(attachment found, std::uint32_t collected) {
    if (found.is(attachment::kind::texts, collected))
      text_run(found.body).for_each([&](bytes text) {
        const std::size_t bucket = bucket_of(hash_text(text, seed_));
        text_run::append(text, texts_[bucket]);
        if (texts_[bucket].size() > bucket_bytes_) flush(bucket);
      });
    if (!found.is(attachment::kind::integers, collected)) return;
    values_.clear();
    integer_run(found.body).append_to(values_);
    for (const std::int64_t value : values_) {
      const std::size_t bucket = bucket_of(hash_word(static_cast<word>(value), seed_));
      integers_[bucket].push_back(value);
      if (integers_[bucket].size() * sizeof value > bucket_bytes_) flush(bucket);
    }
  }

  void flush(std::size_t bucket) {
    const word name = __builtin_bswap64(bucket);
    const bytes key(reinterpret_cast<const char*>(&name), sizeof name);
    std::vector<bytes> texts;
    text_run::for_each_in(texts_[bucket].view(), [&](bytes text) { texts.push_back(text); });
    const std::span integers(integers_[bucket]);
    writer_.add_run(key, 0, integers.first(duplicates_.remove(integers)), 0);
    writer_.add_run(key, 0, std::span(texts).first(duplicates_.remove(std::span(texts))));
    integers_[bucket].clear();
    texts_[bucket].clear();
    if (!texts.empty() && texts.back().size() > bucket_bytes_) texts_[bucket] = {};
  }

 private:
  std::size_t bucket_of(word hash) const { return high_product(hash, integers_.size()); }

  attachment_writer writer_;
  word seed_;
  std::vector<std::vector<std::int64_t>> integers_;
  std::vector<byte_buffer> texts_;
  std::size_t bucket_bytes_;
  std::vector<std::int64_t> values_;
  duplicate_remover duplicates_;
};

/// Hash partitioning: each bucket of values becomes a group of its own, which is counted like any
/// other. One that is still too large is cut again, by another hash.
std::size_t count_large(const group_entries& group, std::uint32_t collected) {
  if (const auto few = count_if_few(group, collected)) return *few;
  const run_scope& scope = group.scope();
  const std::size_t buckets =
      std::clamp(scope.budget().scratch_per_thread() >> 13, std::size_t{8}, most_buckets);
  const entry_writers writers(scope);
  std::vector<bucket_writer> by_worker;
  const word seed = random_seed();
  while (by_worker.size() < scope.threads().size())
    by_worker.emplace_back(writers[by_worker.size()], scope.budget(), seed, buckets);
  group.share_attachments(
      [&](std::size_t worker, attachment found) { by_worker[worker].add(found, collected); });
  scope.threads().for_each(by_worker.size(), [&](std::size_t worker) {
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) by_worker[worker].flush(bucket);
  });
  by_worker.clear();

  std::atomic<std::size_t> total = 0;
  const auto count_bucket = [&](const group_set& entries, const run_scope& alone) {
    total += count_large({entries, alone, group.scratch()}, 0);
    return std::vector<word>();
  };
  const auto write_bucket = [](const word* entry, byte_buffer& key) {
    key.append(group_key_of(entry, {}));
  };
  const ordered_ranges ranges(writers.join({}),
                              {.write_key = write_bucket, .condense = count_bucket}, scope);
  scope.share(ranges.own().size(), [&](std::size_t /*worker_index*/) {
    return [&, space = ordered_ranges::workspace(),
            scratch = finishing_scratch()](std::size_t task) mutable {
      for_each_group(ranges.sorted(ranges.own()[task], space), {}, [&](entry_list entries) {
        total += count_in_memory({entries, {}, scratch}, 0);
      });
    };
  });
  return total;
}

}  // namespace

fixed_point distinct_aggregate::finish(const group_view& group, cell_store& /*cells*/) const {
  return {group.is_large() ? count_large(group, collected) : count_in_memory(group, collected), 0,
          0};
}

}  // namespace twinfold::detail
