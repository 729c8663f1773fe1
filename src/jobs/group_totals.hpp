// From the entries of one group to the text of its aggregates.
#pragma once
#include <optional>
#include <span>

#include "core/decimal.hpp"
#include "io/table_writer.hpp"
#include "jobs/group_job.hpp"
#include "twinfold/jobs/group.hpp"
#include "twinfold/mapreduce/detail/entry.hpp"

namespace twinfold::detail {

/// One group's entries: one for each scale that its numbers had, and each long number.
using group_entries = std::span<const word* const>;

/// Reads one aggregate out of the lanes of `group_job`.
class aggregate_reader {
 public:
  /// `column` counts among the job's number columns, and means nothing for a count.
  aggregate_reader(const group_job& job, aggregate_kind kind, std::size_t column);

  /// Nothing where the group has no number in the column.
  std::optional<decimal> value(group_entries group) const;

  /// Writes the value, rounded where `places` says so.
  void add_cell(group_entries group, std::optional<unsigned> places, row_buffer& out) const;

 private:
  bool is_sum() const;
  decimal part_of(const word* entry) const;
  char* print_usual(const word* lanes, char* out) const;

  entry_format format_;
  std::uint32_t key_columns_;
  aggregate_kind kind_;
  std::uint32_t count_lane_ = 0;
  std::uint32_t part_lane_ = 0;
};

/// The part of `column_lanes` that an aggregate reads.
std::uint8_t part_needed_by(aggregate_kind kind);

}  // namespace twinfold::detail
