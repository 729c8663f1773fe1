// The groups that a GPU holds: their keys, and by id their states and collected values.
//
// A state lies in one array for each count, fold and pick. A sum is kept in *limbs*, a carry-save
// form: each 32 bits of a number are added to a word of their own, so no thread waits for a carry,
// and most numbers need one atomic addition. All numbers of an input have one scale, the finest so
// far.
#pragma once
#include <deque>
#include <optional>
#include <vector>

#include "query/bind/group_query.hpp"
#include "query/gpu/key_dictionary.hpp"

namespace twinfold::gpu {

using detail::int128;

/// No limb can overflow in so many rows.
inline constexpr std::size_t most_held_rows = (std::size_t{1} << 31) - 1;

/// Where a part of all states lies. It has `width` words for each group.
struct state_part {
  enum class form : std::uint8_t {
    words,
    limbs,
    absences,  ///< A count of numbers, as that of the rows which had none.
  };

  word* data = nullptr;
  std::uint32_t width = 0;
  form held_as = form::words;

  template <int Words>
  TWINFOLD_HOST_DEVICE detail::wide_integer<Words> load(std::size_t id) const {
    detail::wide_integer<Words> value{};
    const word* own = data + id * width;
    if (held_as != form::limbs) {
      for (int i = 0; i < Words; ++i)
        value.words[i] = static_cast<std::uint32_t>(i) < width ? own[i] : 0;
      return value;
    }
    int128 carried = 0;
    for (std::uint32_t i = 0; i < Words; ++i, carried >>= 64) {
      if (2 * i < width) carried += static_cast<std::int64_t>(own[2 * i]);
      if (2 * i + 1 < width)
        carried += int128{static_cast<std::int64_t>(own[2 * i + 1])} * (int128{1} << 32);
      value.words[i] = static_cast<word>(carried);
    }
    return value;
  }
};

/// One group's state, as aggregates read it. `parts` goes by their offsets.
struct device_state {
  const state_part* parts;
  const word* rows;
  std::size_t id;

  template <int Words>
  TWINFOLD_HOST_DEVICE detail::wide_integer<Words> load(std::uint32_t offset) const {
    detail::wide_integer<Words> value = parts[offset].template load<Words>(id);
    if (parts[offset].held_as == state_part::form::absences)
      value.words[0] = rows[id] - value.words[0];
    return value;
  }
};

/// What is known of all numbers of a column so far.
struct number_form {
  int scale = 0;
  int digits = 0;  ///< At that scale.

  std::uint32_t limbs() const { return static_cast<std::uint32_t>(digits * 3322 / 1000 / 32 + 1); }
};

/// A logged value is one integer that sorts by its group's id, and then by the value.
struct log_format {
  static constexpr int most_digits = 28;

  int value_bits = 1;

  TWINFOLD_HOST_DEVICE uint128 pack(std::uint32_t id, int128 value) const {
    return uint128{id} << value_bits | static_cast<uint128>(value + bias());
  }
  TWINFOLD_HOST_DEVICE std::uint32_t id_of(uint128 item) const {
    return static_cast<std::uint32_t>(item >> value_bits);
  }
  TWINFOLD_HOST_DEVICE int128 value_of(uint128 item) const {
    return static_cast<int128>(item & ((uint128{1} << value_bits) - 1)) - bias();
  }
  TWINFOLD_HOST_DEVICE int128 bias() const { return int128{1} << (value_bits - 1); }
};

/// The values behind quantiles. It always has the room to sort them, so that they can be handed
/// over when memory is full.
struct device_log {
  explicit device_log(cudaStream_t on) : items(on), spare(on), sort_scratch(on) {}

  device_array<uint128> items;
  device_array<uint128> spare;
  device_array<char> sort_scratch;
  std::size_t size = 0;
  std::size_t sortable = 0;  ///< With that scratch.
  log_format format;
  int scale = 0;
};

/// The pairs of a group key and a cell that have been seen, and their number for each group.
struct distinct_pairs {
  explicit distinct_pairs(cudaStream_t on) : pairs(on), counts(on) {}

  key_dictionary pairs;
  device_array<word> counts;
};

/// Integer keys that lie close together need no dictionary: an id is the distance from `least`. So
/// does a query with no keys.
struct key_range {
  word least = 0;
  std::size_t size = 1;
  detail::storage stored = detail::storage::nulls;

  TWINFOLD_HOST_DEVICE void write_key(std::size_t id, auto& write) const {
    if (stored != detail::storage::nulls)
      detail::key_encoder::write_ordinal(static_cast<std::int64_t>(least + id), stored, write);
  }
};

class device_groups {
 public:
  /// `query` must last.
  device_groups(const detail::group_query& query, std::shared_ptr<CUstream_st> on);

  const detail::group_query& query() const { return query_; }
  cudaStream_t stream() const { return stream_.get(); }
  const std::shared_ptr<CUstream_st>& shared_stream() const { return stream_; }
  std::unique_ptr<device_groups> emptied() const {
    return std::make_unique<device_groups>(query_, stream_);
  }
  /// All ids are below it. Some may have no rows.
  std::size_t id_count() const { return id_count_; }
  word* row_counts() const { return row_counts_.data(); }
  const std::vector<state_part>& parts() const { return parts_; }
  number_form form_of(std::uint32_t column) const { return forms_[column]; }

  // Each throws out_of_memory, and then still holds all that it did.
  /// Gives an empty state to each id of `keys` or `range` that has none.
  void add_states();
  /// Makes the states and logs of a column fit numbers of that form, which includes its last.
  void widen(std::uint32_t column, number_form wanted, bool has_absences);
  void reserve_logs(std::size_t more_rows);

  /// For when all rows are in.
  void sort_logs();

 private:
  std::shared_ptr<CUstream_st> stream_;  // First, so that it outlasts the arrays.

 public:
  key_dictionary keys;
  std::optional<key_range> range;
  /// By collected input; each has just one of the two.
  std::deque<device_log> logs;
  std::deque<distinct_pairs> distinct;
  std::size_t rows = 0;

 private:
  void grow_part(std::uint32_t offset, std::size_t ids);

  const detail::group_query& query_;
  std::size_t id_count_ = 0;
  device_array<word> row_counts_;
  std::vector<state_part> parts_;
  std::vector<device_array<word>> arrays_;  // By offset too.
  std::vector<number_form> forms_;          // By column.
  bool logs_are_sorted_ = false;
};

}  // namespace twinfold::gpu
