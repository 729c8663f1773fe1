#include "query/cpu/partial_groups.hpp"

#include <algorithm>
#include <utility>

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t cached_table_bytes = 2 << 20;
constexpr std::size_t cached_bytes_per_group = 128;
// In rows.
constexpr std::size_t rows_per_review = 16 << 10;
constexpr std::size_t shortest_bypass = 256 << 10;
constexpr std::size_t longest_bypass = 16 << 20;

}  // namespace

partial_groups::partial_groups(const group_query& query, limits most)
    : layout_(query.layout()), encoder_(query.encoder()), most_bytes_(most.table_bytes) {
  for (const collected_input& input : layout_.collected())
    logs_.emplace_back(input, logs_.size(), encoder_.rules.is_text_source,
                       most.log_bytes / layout_.collected().size());
}

std::size_t partial_groups::most_bytes() const {
  return bytes_of_others_ != 0 ? std::min(most_bytes_, cached_table_bytes) : most_bytes_;
}

// A sparse array of keys takes memory, but little of a cache.
std::size_t partial_groups::held_bytes() const {
  const std::size_t bytes = table_->bytes();
  if (bytes >= most_bytes_) return most_bytes();
  if (bytes_of_others_ == 0) return bytes;
  return std::min({bytes, table_->groups.size() * cached_bytes_per_group, most_bytes()});
}

void partial_groups::find(const column_batch& batch, std::uint32_t* ids,
                          std::vector<std::uint32_t>& misses) {
  if (!table_) table_.emplace(group_ids(encoder_, most_bytes_), partial_states(layout_));
  if (is_bypassed()) {
    std::fill_n(ids, batch.rows, 0);
    const row_list all = first_rows(batch.rows);
    return misses.assign(all.begin(), all.end());
  }
  table_->groups.find(batch, held_bytes() < most_bytes(), ids);
  table_->states.add_rows({ids, batch.rows}, table_->groups.size());
  misses.clear();
  for_each_uncoded(ids, batch.rows, [&](std::uint32_t row) { misses.push_back(row); });
}

// With keys in no order, the share of rows that find their group is the share of all groups that
// the table has. A table is given up where that says that it could not hold a third of them.
// Another is tried at once if this one paid, as it does on sorted keys, and otherwise after a
// longer pause.
void partial_groups::review(std::size_t rows, std::size_t misses, entry_output& out) {
  if (is_bypassed()) {
    rows_to_bypass_ -= std::min(rows, rows_to_bypass_);
    return;
  }
  table_->rows += rows - misses;
  rows_missed_ += misses;
  rows_seen_ += rows;
  if (rows_seen_ < rows_per_review) return;
  const std::size_t groups = table_->groups.size();
  const std::size_t seen = std::exchange(rows_seen_, 0);
  const std::size_t hits =
      seen - std::exchange(rows_missed_, 0) - (groups - std::exchange(groups_before_, groups));
  const std::size_t most = most_bytes();
  const std::size_t held = held_bytes();
  // A table that is still growing was half as large for those rows, on average.
  const std::size_t bytes_tried = seen * held / (held < most ? 2 : 1);
  others_would_pay_ = hits * bytes_of_others_ >= bytes_tried;
  if (3 * hits * most >= bytes_tried) return;

  const bool has_paid = groups != 0 && table_->rows >= 2 * groups;
  flush(out);
  const std::size_t shortest = (others_would_pay_ ? 4 : 1) * shortest_bypass;
  next_bypass_ = has_paid ? 0 : std::clamp(4 * next_bypass_, shortest, longest_bypass);
  rows_to_bypass_ = next_bypass_;
}

void partial_groups::flush(entry_output& out) {
  if (!table_) return;
  for (value_log& log : logs_) log.flush(table_->groups, out.attachments());
  for (std::size_t id = 1; id <= table_->groups.size(); ++id) {
    const bytes key = table_->groups.key_of(id);
    table_->states.write_state(id, out.add_state(key));
    table_->states.for_each_far_state(id, [&](int scale, std::span<const word> state) {
      std::ranges::copy(state, out.add_state(key, entry_tag::of_scale(scale)));
    });
  }
  table_.reset();
  groups_before_ = 0;
}

}  // namespace twinfold::cpu
