// What a query's aggregates need of each group, and where its state has that.
#pragma once
#include <optional>
#include <span>
#include <vector>

#include "query/aggregates/all.hpp"
#include "twinfold/mapreduce/detail/cpu_job.hpp"

namespace twinfold::detail {

struct folded_input : number_input {
  std::uint32_t column = 0;
  std::vector<any_fold> folds = {};

  bool is_only_summed() const { return folds.size() == 1 && is_summed(); }
  bool is_summed() const;
};

/// A column whose values are all kept: numbers for quantiles, or else cells to count.
struct collected_input {
  key_column values;
  bool is_numbers = false;
  /// Floats are kept as their ordinals, and only those that are selected become decimals.
  std::size_t float_width = 0;
  /// Where it is not 0, only so many of a group's largest or smallest numbers are wanted.
  std::uint32_t extremes = 0;
  bool are_largest = false;
  bool keeps_repeats = false;  ///< Of cells.
};

class state_layout {
 public:
  // Each of these gives what is there already, where that will do.
  std::uint32_t count_rows();
  template <class Fold>
  fold_place<Fold> fold(std::uint32_t column) {
    folded_input& input = numbers_in(column);
    for (const any_fold& each : input.folds)
      if (const auto* found = std::get_if<fold_place<Fold>>(&each)) return *found;
    const fold_place<Fold> added{input, append(Fold::empty().words)};
    input.folds.emplace_back(added);
    return added;
  }
  std::uint32_t collect(const collected_input& wanted);
  /// Gives `pick` its offset.
  pick_aggregate place(pick_aggregate pick);

  entry_format format() const { return {static_cast<std::uint32_t>(empty_.size())}; }
  std::span<const word> empty_state() const { return empty_; }
  std::optional<std::uint32_t> row_count() const { return row_count_; }
  const std::vector<folded_input>& numbers() const { return numbers_; }
  const std::vector<pick_aggregate>& picks() const { return picks_; }
  const std::vector<collected_input>& collected() const { return collected_; }

  /// Merges the states of entries, a fold at a time.
  void merge(std::span<const entry_match> matches) const;

 private:
  std::uint32_t append(std::span<const word> empty);
  folded_input& numbers_in(std::uint32_t column);

  std::vector<word> empty_;
  std::optional<std::uint32_t> row_count_;
  std::vector<folded_input> numbers_;
  std::vector<pick_aggregate> picks_;
  std::vector<collected_input> collected_;
};

}  // namespace twinfold::detail
