// Sampled keys cut the order into ranges that fit a core's cache, and the pairs are shuffled out to
// them. Each range then sorts only its different keys, and moves its values within their final
// array. So memory holds the pairs at most twice, however many or few the keys are.
#include "engine/collect/cpu/grouping.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "engine/collect/cpu/distinct_keys.hpp"
#include "engine/collect/cpu/partitioned_pairs.hpp"
#include "engine/random_hasher.hpp"

namespace twinfold::cpu {

using namespace detail;
using gpu::pair_extent;

namespace {

constexpr std::size_t most_cuts = 2047;
constexpr std::size_t pairs_per_range = 1 << 15;
constexpr std::size_t samples_per_range = 16;

/// Uneven steps, so that no pattern in the keys can hide one from the sample.
std::vector<bytes> sample_keys(std::span<const pair_block> share, std::size_t mean_step,
                               std::minstd_rand random) {
  std::vector<bytes> sample;
  std::size_t next = random() % mean_step;
  for (const pair_block& block : share) {
    const std::uint32_t* sizes = block.keys.sizes;
    const std::size_t width = block.keys.bytes / block.count;
    for (std::size_t done = 0, start = 0; next < block.count;
         next += 1 + random() % (2 * mean_step)) {
      start = sizes != nullptr ? std::accumulate(sizes + done, sizes + next, start) : next * width;
      done = next;
      sample.emplace_back(block.keys.data + start, sizes != nullptr ? sizes[next] : width);
    }
    next -= block.count;
  }
  return sample;
}

key_ranges choose_ranges(const pair_list& pairs, const key_order& order, key_hasher hasher,
                         thread_pool& threads) {
  const std::size_t total = pairs.extent().pairs;
  const std::size_t wanted = std::min(total / pairs_per_range, most_cuts);
  if (wanted == 0) return {{}, order};
  const auto shares = share_out(pairs, threads);
  std::vector<std::vector<bytes>> samples(shares.size());
  threads.for_each(shares.size(), [&](std::size_t i) {
    samples[i] =
        sample_keys(shares[i], total / (wanted * samples_per_range), std::minstd_rand(i + 1));
  });

  distinct_keys seen(hasher);
  std::size_t sampled = 0;
  for (const auto& sample : samples) {
    for (const bytes key : sample) seen.add(key);
    sampled += sample.size();
  }
  std::vector<bytes> cuts;
  std::size_t since_cut = 0;
  for (const std::uint32_t number : seen.sorted(order)) {
    since_cut += seen.count(number);
    if (since_cut * wanted < sampled) continue;
    cuts.push_back(seen.key(number));
    since_cut = 0;
  }
  return {cuts, order};
}

/// Tells each task where its keys go, once the tasks before it have said how many they have.
/// Tasks are begun in order, so none waits for one that is not running.
class running_total {
 public:
  explicit running_total(std::size_t tasks) : sizes_(tasks) {}

  void add(std::size_t task, pair_extent size) {
    const std::lock_guard lock(mutex_);
    sizes_[task] = size;
    while (starts_.size() <= sizes_.size() && sizes_[starts_.size() - 1]) {
      pair_extent next = starts_.back();
      starts_.push_back(next += *sizes_[starts_.size() - 1]);
    }
    grown_.notify_all();
  }

  pair_extent before(std::size_t task) {
    std::unique_lock lock(mutex_);
    grown_.wait(lock, [&] { return starts_.size() > task; });
    return starts_[task];
  }

 private:
  std::mutex mutex_;
  std::condition_variable grown_;
  std::vector<std::optional<pair_extent>> sizes_;
  std::vector<pair_extent> starts_ = std::vector<pair_extent>(1);
};

/// One thread's buffers. A task is the range before a cut, and the cut.
class range_grouper {
 public:
  range_grouper(const key_ranges& ranges, const partitioned_pairs& shuffled, const table_view& into,
                key_hasher hasher)
      : ranges_(ranges), shuffled_(shuffled), into_(into), keys_(hasher) {}

  /// Returns the number of keys, in `pairs`, and their bytes.
  pair_extent find_keys(std::size_t task) {
    first_ = shuffled_.first_of(2 * task);
    numbers_.resize(shuffled_.first_of(2 * task + 1) - first_);
    keys_.clear();
    shuffled_.for_each_key(
        2 * task, [&, next = numbers_.data()](bytes key) mutable { *next++ = keys_.add(key); });
    cut_ = 2 * task + 1 < ranges_.size() ? std::optional(ranges_.cut(task)) : std::nullopt;
    return {keys_.size() + (cut_ ? 1 : 0), keys_.key_bytes() + cut_.value_or(bytes()).size(), 0};
  }

  void sort(const key_order& order) {
    sorted_ = keys_.sorted(order);
    places_.resize(keys_.size());
    std::uint32_t place = 0;
    for (const std::uint32_t number : sorted_)
      places_[number] = std::exchange(place, place + keys_.count(number));
    for (std::uint32_t& number : numbers_) number = places_[number]++;
    if (numbers_.empty()) return;
    into_.values.varies() ? move_texts(into_.values.from(first_)) : move_items(into_.values);
    if (into_.tags != nullptr)
      move_items({sizeof *into_.tags, reinterpret_cast<char*>(into_.tags)});
  }

  void write_keys(pair_extent next) const {
    std::size_t first_value = first_;
    const auto write = [&](bytes key, std::size_t values) {
      into_.groups[next.pairs] = static_cast<index_t>(first_value);
      if (into_.keys.varies())
        into_.keys.offsets[next.pairs] = static_cast<index_t>(next.key_bytes);
      copy_item(into_.keys.data + next.key_bytes, key);
      next += {1, key.size(), 0};
      first_value += values;
    };
    for (const std::uint32_t number : sorted_) write(keys_.key(number), keys_.count(number));
    if (cut_) write(*cut_, 0);
  }

 private:
  void move_items(raw_column all) {
    char* const items = all.data + first_ * all.width;
    copy_.assign(items, items + numbers_.size() * all.width);
    for (const char* next = copy_.data(); const std::uint32_t place : numbers_) {
      copy_item(items + place * all.width, {next, all.width});
      next += all.width;
    }
  }

  // The offsets at both ends stay, and the neighbouring ranges read them.
  void move_texts(raw_column texts) {
    const std::size_t count = numbers_.size();
    old_offsets_.assign(texts.offsets, texts.offsets + count + 1);
    const index_t start = old_offsets_[0];
    copy_.assign(texts.data + start, texts.data + old_offsets_[count]);
    for (std::size_t i = 0; i < count; ++i)
      if (numbers_[i] + 1 < count)
        texts.offsets[numbers_[i] + 1] = old_offsets_[i + 1] - old_offsets_[i];
    for (std::size_t i = 1; i < count; ++i) texts.offsets[i] += texts.offsets[i - 1];
    for (std::size_t i = 0; i < count; ++i)
      std::copy(copy_.begin() + (old_offsets_[i] - start),
                copy_.begin() + (old_offsets_[i + 1] - start),
                texts.data + texts.offsets[numbers_[i]]);
  }

  const key_ranges& ranges_;
  const partitioned_pairs& shuffled_;
  const table_view& into_;
  distinct_keys keys_;
  std::size_t first_ = 0;
  std::optional<bytes> cut_;
  std::vector<std::uint32_t> numbers_;  // For each value: its key's number, and then its new place.
  std::span<const std::uint32_t> sorted_;
  std::vector<std::uint32_t> places_;
  std::vector<char> copy_;
  std::vector<index_t> old_offsets_;
};

}  // namespace

table group_pairs(pair_list pairs, const key_order& order, bool with_turns, thread_pool& threads) {
  table made{{}, pairs.extent()};
  const std::size_t count = made.extent.pairs;
  // With room for every key to differ, which costs nothing until it is used.
  made.view = {0, made.allocate_column(pairs.format.key_width, count, made.extent.key_bytes),
               made.allocate_column(pairs.format.value_width, count, made.extent.value_bytes),
               allocate_on_host<index_t>(made.memory, count + 1),
               with_turns ? allocate_on_host<std::uint32_t>(made.memory, count) : nullptr};
  const key_hasher hasher = random_hasher();
  const key_ranges ranges = choose_ranges(pairs, order, hasher, threads);
  const partitioned_pairs shuffled(std::move(pairs), ranges, made.view, threads);

  const std::size_t tasks = ranges.size() / 2 + 1;
  running_total keys(tasks);
  share_tasks(tasks, threads, [&](std::size_t /*worker_index*/) {
    return [&, grouper =
                   range_grouper(ranges, shuffled, made.view, hasher)](std::size_t task) mutable {
      try {
        keys.add(task, grouper.find_keys(task));
      } catch (...) {
        keys.add(task, {});  // Or the later tasks would wait for ever.
        throw;
      }
      grouper.sort(order);
      grouper.write_keys(keys.before(task));
    };
  });

  const pair_extent all_keys = keys.before(tasks);
  made.view.size = all_keys.pairs;
  made.extent.key_bytes = all_keys.key_bytes;
  made.view.groups[all_keys.pairs] = static_cast<index_t>(count);
  if (made.view.keys.varies())
    made.view.keys.offsets[all_keys.pairs] = static_cast<index_t>(all_keys.key_bytes);
  return made;
}

}  // namespace twinfold::cpu
