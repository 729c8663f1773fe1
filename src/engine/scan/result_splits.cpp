// Shares a table out by its records, which for a reduce are its keys.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/temporary_file.hpp"
#include "core/text.hpp"
#include "engine/result_body.hpp"
#include "engine/scan/split_source.hpp"
#include "formats/csv/faults.hpp"
#include "formats/first_failure.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t most_records_at_once = std::size_t{1} << 24;
// One thread of the GPU walks a key's values, and a core does that some fifty times faster.
constexpr index_t most_values_for_gpu = 1 << 16;

std::string key_for_message(bytes key, const raw_column& keys, plain_order order) {
  if (keys.varies()) return quote_for_message(key);
  if (order == plain_order::by_bytes)
    return fmt::format(
        "with the bytes {:02x}",
        fmt::join(std::span(reinterpret_cast<const unsigned char*>(key.data()), key.size()), " "));
  const std::size_t unused_bits = 64 - 8 * key.size();
  const word number = load_word(key.data()) << unused_bits;
  return order == plain_order::signed_integer
             ? std::to_string(static_cast<std::int64_t>(number) >> unused_bits)
             : std::to_string(number >> unused_bits);
}

/// Calls visit(begin, end) for each array of `records`.
void for_each_array(const table_view& records, auto&& visit) {
  const auto visit_column = [&](const raw_column& items, std::size_t first, std::size_t end) {
    visit(items.data + items.start_of(first), items.data + items.start_of(end));
    if (items.varies()) visit(items.offsets + first, items.offsets + end);
  };
  visit_column(records.keys, 0, records.size);
  visit_column(records.values, records.first_value(0), records.first_value(records.size));
  if (records.groups != nullptr) visit(records.groups, records.groups + records.size);
}

std::size_t bytes_of(const table_view& records) {
  std::size_t total = 0;
  for_each_array(records, [&](const auto* begin, const auto* end) {
    total += static_cast<std::size_t>(end - begin) * sizeof *begin;
  });
  return total;
}

class result_splits final : public split_source {
 public:
  result_splits(const result_body& earlier, context_state& ctx, std::optional<plain_order> keys,
                std::size_t first_index)
      : earlier_(earlier),
        options_(ctx.options()),
        budget_(ctx.budget()),
        keys_(keys),
        first_index_(first_index) {
    // Now, since a copy from the GPU needs the threads that are about to be busy.
    if (options_.device != device::gpu) earlier.on_host();
  }

  std::optional<std::uint64_t> size() const override { return bytes_; }
  void prepare(std::size_t /*workers*/, const chunk_sizes& sizes) override { sizes_ = sizes; }

  std::optional<piece> map_on_core(worker& self, std::size_t bytes) override {
    const auto taken = take(records_in(bytes));
    if (!taken) return std::nullopt;
    map(*taken, self);
    return piece{bytes_in(*taken), 0};
  }

  bool join_gpu(worker& self, gpu::mapper& /*gpu*/) override {
    std::size_t feeder = nobody;
    feeder_.compare_exchange_strong(feeder, self.worker_index);
    return feeder_ == self.worker_index;
  }

  bool feed_gpu(worker& self, gpu::mapper& gpu) override {
    const bool is_alone = options_.device == device::gpu;
    const table_view* on_gpu = earlier_.on_gpu();
    const auto taken = take(is_alone && on_gpu != nullptr ? most_records_at_once
                            : options_.gpu_share          ? records_in(sizes_.with_gpu)
                                                          : records_in(sizes_.gpu_batch / 4));
    if (!taken) return false;
    if (!is_alone && !options_.gpu_share && has_giant_key(*taken)) {
      map(*taken, self);
      return true;
    }
    const table_view& all = on_gpu != nullptr ? *on_gpu : earlier_.on_host();
    const std::lock_guard lock(gpu_mutex_);
    gpu.map_table(all.part(taken->first, taken->count),
                  on_gpu != nullptr ? device::gpu : device::cpu, first_index_ + taken->first,
                  [&] { return map(*taken, self); });
    put_back(*taken);
    return true;
  }

  void fail(std::exception_ptr failure) override { failure_.offer(0, std::move(failure)); }
  void conclude(statistics& /*stats*/) override { failure_.rethrow(); }

 private:
  static constexpr std::size_t nobody = ~std::size_t{0};

  struct range {
    std::size_t first;
    std::size_t count;
  };

  std::size_t records_in(std::size_t bytes) const {
    return std::clamp(static_cast<std::size_t>(uint128{bytes} * earlier_.size() / (bytes_ + 1)),
                      std::size_t{1}, most_records_at_once);
  }
  std::size_t bytes_in(range part) const {
    return static_cast<std::size_t>(uint128{bytes_} * part.count / earlier_.size());
  }

  std::optional<range> take(std::size_t count) {
    if (earlier_.is_on_disk()) return take_from_disk(count);
    const std::size_t first = next_.fetch_add(count);
    if (first >= earlier_.size() || failure_.is_at_or_before(first)) return std::nullopt;
    return range{first, std::min(count, earlier_.size() - first)};
  }

  /// What is read of a mapped file counts as memory, so here the bytes of a piece matter.
  std::optional<range> take_from_disk(std::size_t most) {
    const std::lock_guard lock(disk_mutex_);
    const std::size_t first = next_;
    if (first >= earlier_.size() || failure_.is_at_or_before(first)) return std::nullopt;
    const auto bytes = [&](std::size_t count) {
      return bytes_of(earlier_.on_host().part(first, count));
    };
    if (keys_ && bytes(1) > budget_.longest_record()) {
      failure_.offer(first + 1, std::make_exception_ptr(too_many_values(first, bytes(1))));
      return std::nullopt;
    }
    most = std::min(most, earlier_.size() - first);
    std::size_t count = 1;
    while (count < most && bytes(std::min(2 * count, most)) <= budget_.scratch_per_thread() / 2)
      count = std::min(2 * count, most);
    next_ += count;
    return range{first, count};
  }

  void put_back(range part) const {
    if (earlier_.is_on_disk())
      for_each_array(earlier_.on_host().part(part.first, part.count), put_back_pages);
  }

  input_error too_many_values(std::size_t index, std::size_t bytes) const {
    return refusal(index, {nullptr,
                           {},
                           fmt::format("reduce needs all its values at once, and their {} are over "
                                       "a quarter of --memory",
                                       size_text(bytes)),
                           "Raise that limit, or give the job a combine in place of its reduce."});
  }

  bool has_giant_key(range part) const {
    const index_t* groups = earlier_.on_host().groups;
    if (groups == nullptr) return false;
    const std::span offsets(groups + part.first, part.count + 1);
    return std::ranges::adjacent_find(offsets, [](index_t start, index_t end) {
             return end - start > most_values_for_gpu;
           }) != offsets.end();
  }

  /// Returns false where the job fails on a record.
  bool map(range part, worker& self) {
    const table_view& all = earlier_.on_host();
    const anchor start{0, {0, first_index_ + part.first}};
    const bool has_text_keys = all.keys.varies();
    try {
      self.sink.start(first_index_ + part.first);
      self.sink.add(
          {.text = has_text_keys ? all.keys.data : all.values.data,
           .text_size = has_text_keys ? earlier_.extent().key_bytes : earlier_.extent().value_bytes,
           .count = static_cast<std::uint32_t>(part.count),
           .origins = {&start, 1},
           .table = all.part(part.first, part.count)});
    } catch (const record_fault& fault) {
      failure_.offer(part.first + 1, with_cause(refusal(part.first + fault.record, fault), fault));
      return false;
    }
    put_back(part);
    self.bytes += bytes_in(part);
    self.records += part.count;
    return true;
  }

  input_error refusal(std::size_t index, const record_fault& fault) const {
    const raw_column& keys = earlier_.on_host().keys;
    const std::string subject = keys_ ? "the key " + key_for_message(keys[index], keys, *keys_)
                                      : fmt::format("the record at index {}", first_index_ + index);
    return {{keys_ ? "<reduce>" : "<result>"}, subject + ": " + fault.cause, fault.remedy};
  }

  const result_body& earlier_;
  const context_options& options_;
  const memory_budget& budget_;
  const std::optional<plain_order> keys_;
  const std::size_t first_index_;
  const std::uint64_t bytes_ = earlier_.extent().key_bytes + earlier_.extent().value_bytes;
  chunk_sizes sizes_{};

  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> feeder_ = nobody;
  std::mutex gpu_mutex_;
  std::mutex disk_mutex_;
  first_failure failure_;
};

}  // namespace

std::unique_ptr<split_source> splits_of_result(const result_body& earlier, context_state& ctx,
                                               std::optional<plain_order> keys,
                                               std::size_t first_index) {
  return std::make_unique<result_splits>(earlier, ctx, keys, first_index);
}

}  // namespace twinfold::detail
