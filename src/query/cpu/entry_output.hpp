// One worker's way from states and unusual numbers to the partitions.
#pragma once
#include <vector>

#include "core/scratch_array.hpp"
#include "engine/aggregate/partitions.hpp"
#include "query/attachments.hpp"
#include "query/bind/group_query.hpp"
#include "query/cpu/key_batch.hpp"

namespace twinfold::cpu {

class entry_output {
 public:
  entry_output(const detail::group_query& query, detail::partitions::inlet& inlet,
               detail::entry_writer& unmerged, const detail::memory_budget& budget);

  detail::attachment_writer& attachments() { return attachments_; }

  /// Returns a state for the caller to fill, which lasts until the next call.
  detail::word* add_state(bytes key, std::uint32_t tag = 0);
  detail::word* add_empty_state(bytes key, std::uint32_t tag);

  /// For a number that no `decimal_column` holds. `text` is what it was read from, if anything.
  void add_number(bytes key, const detail::folded_input& input, const detail::fixed_point& number,
                  bytes text);

  /// Makes an entry with an empty state for each of `rows`, and points `states` there, by row.
  /// They last until `send_rows`.
  void add_rows(const detail::column_batch& batch, row_list rows, detail::word** states);
  void send_rows();

  void flush();

 private:
  void add_finite(bytes key, const detail::folded_input& input, const detail::fixed_point& number,
                  bool counts);
  void send(detail::scratch_array<detail::word>& entries);

  const detail::state_layout& layout_;
  const detail::key_encoder encoder_;
  const detail::entry_format format_;
  detail::partitions::inlet& inlet_;
  const detail::memory_budget& budget_;
  detail::attachment_writer attachments_;
  detail::scratch_array<detail::word> states_;
  detail::scratch_array<detail::word> rows_;
  std::vector<std::size_t> sizes_;
  std::vector<char*> cursors_;
};

}  // namespace twinfold::cpu
