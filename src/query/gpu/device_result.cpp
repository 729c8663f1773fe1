#include "query/gpu/device_result.hpp"

#include <algorithm>
#include <mutex>

namespace twinfold::gpu {

using namespace detail;

namespace {

class device_result final : public result_parts {
 public:
  device_result(const device_groups& groups, device_array<std::uint32_t> ids, std::size_t count,
                const run_scope& scope)
      : scope_(scope),
        query_(groups.query()),
        stream_(groups.shared_stream()),
        ids_(std::move(ids)),
        count_(count) {}

  /// From here on it has only the rows, which are all that the host reads.
  void keep_rows(const device_groups& groups) const {
    rows_.emplace(write_rows({groups, ids_.data(), count_}, true));
    constexpr std::size_t usual_part_bytes = 1 << 20;
    const std::size_t most_words =
        std::min(usual_part_bytes, scope_.budget().scratch_per_thread() / 8) / sizeof(word);
    const std::size_t step =
        std::max(most_words / std::max(rows_->longest, std::size_t{1}), std::size_t{1});
    part_starts_.resize(divide_up(count_, step) + 1);
    if (count_ != 0)
      check(cudaMemcpy2DAsync(part_starts_.data(), sizeof(word), rows_->starts.data(),
                              step * sizeof(word), sizeof(word), part_starts_.size() - 1,
                              cudaMemcpyDeviceToHost, stream_.get()),
            "copy to the host");
    part_starts_.back() = download(rows_->starts.data() + count_, stream_.get());
    rows_->starts.reset();
    for (std::size_t part = 0; part + 1 < part_starts_.size(); ++part)
      facts_.push_back({.size = {std::min(step, count_ - part * step),
                                 part_starts_[part + 1] - part_starts_[part]}});
  }
  /// For a result that may be wanted on the device, and never as rows.
  void keep_groups(std::unique_ptr<device_groups> groups) { groups_ = std::move(groups); }

  const std::vector<range_facts>& facts() const override {
    if (const std::lock_guard lock(mutex_); !rows_) {
      scope_.state().gpu();
      keep_rows(*groups_);
    }
    return facts_;
  }

  reader make_reader() const override {
    struct workspace {
      explicit workspace(const group_query& query) : entries(query, {}) {}

      entry_reader entries;
      word_buffer words;
      std::vector<const word*> listed;
    };
    return [this, space = std::make_shared<workspace>(query_)](std::size_t part,
                                                               const batch_consumer& consume) {
      const std::span<word> words = space->words.room_for(facts_[part].size.words);
      copy_to_host(scope_.state().gpu(), words.data(),
                   rows_.value().words.data() + part_starts_[part], words.size_bytes());
      space->listed.clear();
      for_each_entry(words, {}, [&](const word* entry) { space->listed.push_back(entry); });
      space->entries.read(space->listed, consume);
    };
  }

  std::optional<converted_result> convert_on_gpu(
      const std::vector<arrow::result_column>& columns) const override {
    const std::lock_guard lock(mutex_);
    scope_.state().gpu();
    return groups_ && count_ != 0 ? write_arrays({*groups_, ids_.data(), count_}, columns)
                                  : std::nullopt;
  }

 private:
  run_scope scope_;
  const group_query& query_;
  std::shared_ptr<CUstream_st> stream_;
  std::unique_ptr<device_groups> groups_;
  device_array<std::uint32_t> ids_;
  std::size_t count_;

  mutable std::mutex mutex_;
  mutable std::optional<device_entries> rows_;
  mutable std::vector<word> part_starts_;
  mutable std::vector<range_facts> facts_;
};

}  // namespace

std::unique_ptr<const result_parts> finish_on_device(std::unique_ptr<device_groups>& groups,
                                                     const run_scope& scope,
                                                     std::uint64_t& group_count) {
  if (groups->rows == 0) return nullptr;
  const group_query& query = groups->query();
  groups->sort_logs();
  device_array<std::uint32_t> ids(groups->stream());
  const std::size_t count = list_nonzero(groups->row_counts(), groups->id_count(),
                                         ids.reserve_exactly(groups->id_count()), groups->stream());
  if (has_unfinished({*groups, ids.data(), count})) return nullptr;
  if (!groups->range || !query.order().columns.empty()) order_ids(*groups, ids, count);

  auto result = std::make_unique<device_result>(
      *groups, std::move(ids), std::min<std::uint64_t>(count, query.order().limit.value_or(count)),
      scope);
  const column_source* frame = query.input().typed();
  if (frame != nullptr && frame->on_gpu())
    result->keep_groups(std::move(groups));
  else
    result->keep_rows(*groups);
  group_count = count;
  return result;
}

}  // namespace twinfold::gpu
