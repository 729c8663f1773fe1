// From the entries of one group to the text of its aggregates.
#pragma once
#include <memory>
#include <optional>
#include <string>

#include "core/decimal.hpp"
#include "formats/table_writer.hpp"
#include "query/finish/key_cells.hpp"
#include "query/map/pick_lanes.hpp"

namespace twinfold::detail {

/// A number, a text, or with neither a missing value.
struct aggregate_value {
  std::optional<decimal> number = {};
  std::optional<std::string> text = {};
  std::optional<word> ticks = {};  ///< Where the text is a date.
};

/// Reads one aggregate out of a group's lanes.
class aggregate_reader {
 public:
  virtual ~aggregate_reader() = default;

  /// Writes the value, rounded where `places` says so.
  void add_cell(group_entries group, std::optional<unsigned> places, row_buffer& out) const;

  /// Appends bytes that sort as the value does. Returns false where it is missing.
  bool append_sortable(group_entries group, byte_buffer& key) const;

 private:
  virtual aggregate_value value(group_entries group) const = 0;

  /// The quick way, for a group that is one entry at the home scale. It prints a number of up to
  /// `row_buffer::longest_printed` bytes, or nothing for a missing one, or else returns null.
  virtual char* print_usual(const word* lanes, char* out) const = 0;
};

using shared_reader = std::shared_ptr<const aggregate_reader>;

/// Where a number column's `column_lanes` are.
struct number_column_lanes {
  group_format format;
  std::uint32_t first_lane = 0;
  unsigned parts = 0;

  word count(group_entries group) const;
  /// One part over all entries: their total, or their extreme. There must be a number.
  decimal read(group_entries group, unsigned part) const;
  const word* part_in(const word* lanes, unsigned part) const;
};

shared_reader make_count_reader(std::uint32_t lane);
/// `part` is the sum, the minimum or the maximum.
shared_reader make_part_reader(const number_column_lanes& column, unsigned part);
shared_reader make_mean_reader(const number_column_lanes& column);
shared_reader make_variance_reader(const number_column_lanes& column, bool takes_root);
/// The one of a group's entries that holds a pick, or null where it is missing.
const word* entry_with_pick(group_entries group, group_format format, pick_lanes lanes);
/// With a `date_format`, which may be empty, texts that are dates sort so and are written as ISO.
shared_reader make_pick_reader(group_format format, pick_lanes lanes,
                               std::optional<std::string> date_format = {});

}  // namespace twinfold::detail
