// The steps that a batch goes through on the device. Each is in the file of its name.
#pragma once
#include <span>

#include "query/expr/content_sample.hpp"
#include "query/gpu/device_groups.hpp"
#include "query/gpu/placed_arrays.hpp"

namespace twinfold::gpu {

/// A query's parts that kernels read.
struct placed_query {
  placed_query(const detail::group_query& query, placed_arrays& place)
      : filter(place(query.whole_filter())),
        encoder(place(query.encoder())),
        picks(place(side_data<detail::pick_aggregate>(query.layout().picks()))) {}

  detail::row_filter filter;
  detail::key_encoder encoder;
  side_data<detail::pick_aggregate> picks;
};

/// What kernels tell the host of a batch. It starts as zeros.
struct batch_findings {
  static constexpr std::uint32_t has_fault = 1;
  static constexpr std::uint32_t is_unusual = 2;  ///< It has a value that only the host can keep.
  static constexpr std::uint32_t breaks_guess = 4;

  std::uint32_t flags;
  word dropped_rows;
  /// Of the key column, in a form that rises with the keys. The least is flipped.
  word flipped_least_key;
  word greatest_key;
};

/// The same for a column of numbers.
struct number_findings {
  static constexpr int bias = 1 << 16;

  int most_places;
  int biased_magnitude;  ///< The most digits before the point, or 0 for no number.
  int has_absences;
};

struct device_rows {
  std::size_t count;
  std::span<const detail::column_view> columns;
  /// With the views on the device too.
  detail::column_batch batch;
  /// Null until some kernel needs them. Before keys are looked up they only mark the dropped rows.
  std::uint32_t* ids;
  batch_findings* findings;
  cudaStream_t stream;
};

// survey.cu
/// Applies the filter, and checks the dates, codes and picks of the rows that pass.
void select_rows(const device_rows& rows, const placed_query& query);
/// These two look at every `step`-th row.
void survey_keys(const device_rows& rows, std::uint32_t column, std::size_t step);
void survey_numbers(const device_rows& rows, std::uint32_t column, std::size_t step,
                    number_findings* found);
/// Each number in units of 10^scale, or else `no_units`.
void read_units(const device_rows& rows, std::uint32_t column, int scale, int128* units);
inline constexpr int128 no_units = static_cast<int128>(uint128{1} << 127);

/// A `content_sample` on the device.
class device_sample {
 public:
  explicit device_sample(cudaStream_t on);
  void add(const device_rows& rows, std::uint32_t column, const detail::cell_rules& placed_rules);
  detail::content_sample download() const;

  struct kept_cell {
    word size;
    char text[detail::content_sample::longest_cell];
  };

 private:
  cudaStream_t stream_;
  device_array<word> hashes_{stream_};
  device_array<kept_cell> cells_{stream_};
};

// group_ids.cu
void find_ids(const device_rows& rows, const placed_query& query, device_groups& groups);
void add_distinct(const device_rows& rows, const placed_query& query,
                  const detail::key_column& values, distinct_pairs& into);

// accumulate.cu
/// A column's numbers: as `read_units` has left them, or else as they are stored.
struct number_source {
  const int128* units;
  const detail::column_view* stored;
  number_form form;

  /// Whether the numbers can be had from such a column with next to no work.
  static bool can_read_stored(const detail::column_view& column, number_form form);
};
/// Adds to the counts of rows and to the additive folds. With no ids, `groups` must have a range.
/// Takes no memory that it cannot do without.
void accumulate(const device_rows& rows, std::span<const number_source> by_column,
                device_groups& groups);
/// Appends to a log that has the room.
void log_values(const device_rows& rows, const detail::column_view& column, const int128* units,
                device_log& log, word* counter);

// tournament.cu
/// Updates the extremes and picks. `winners` has `dropped_row` for each group, and is left so.
void hold_tournaments(const device_rows& rows, const placed_query& query,
                      std::span<const number_source> by_column, device_groups& groups,
                      std::uint32_t* winners);

}  // namespace twinfold::gpu
