// The states of one worker's groups, by id. Each has a row of narrow partials, which tight loops
// update a column at a time. They are widened into a whole state when one would overflow, when a
// column's scale changes, and at the end. Whole states are made only once one is needed.
//
// The id 0 takes the rows that are to be left out, so that no loop needs a branch for them.
#pragma once
#include <vector>

#include "columns/cpu/decimal_column.hpp"
#include "core/scratch_array.hpp"
#include "query/cpu/key_batch.hpp"
#include "query/cpu/update_partials.hpp"
#include "query/state_layout.hpp"

namespace twinfold::cpu {

/// Adds the numbers of `rows` to whole states, which `states` has for each row of the batch.
void add_to_states(const detail::folded_input& input, const detail::decimal_column& numbers,
                   row_list rows, detail::word* const* states);

class partial_states {
 public:
  /// `layout` must last.
  explicit partial_states(const detail::state_layout& layout);

  std::size_t bytes() const;
  unsigned places_of(const detail::folded_input& input) const {
    return inputs_[input.index].places;
  }

  /// Starts a batch, whose `ids` are at most `groups` and must last through it. Each of the
  /// layout's inputs must follow, since the first one's loop also counts the rows.
  void add_rows(std::span<const std::uint32_t> ids, std::size_t groups);
  void add_numbers(const detail::folded_input& input, const detail::decimal_column& numbers);
  /// The same for numbers with their own places, which go straight to whole states.
  void add_wide_numbers(const detail::folded_input& input, const detail::decimal_column& numbers);

  /// Most groups have only the one at the home scale.
  detail::word* whole_state(std::size_t id, int step = detail::scale_step::home);
  /// Calls visit(scale, state) with each of a group's others that has any number.
  void for_each_far_state(std::size_t id, auto&& visit) const {
    const std::span<const detail::word> empty = layout_->empty_state();
    for (int step = 0; has_far_states_ && step < detail::scale_step::count; ++step) {
      if (step == detail::scale_step::home || states_[step].size() <= id * empty.size()) continue;
      const std::span<const detail::word> state(&states_[step][id * empty.size()], empty.size());
      if (!std::ranges::equal(state, empty)) visit(detail::scale_step::scale(step), state);
    }
  }
  /// Writes all that a group has had at the home scale.
  void write_state(std::size_t id, detail::word* state) const;

 private:
  struct input_partials {
    fold_words firsts = {};
    unsigned places = 0;
    bool has_any = false;
    detail::scratch_array<detail::word> skipped = {};  // By id: the rows that gave it no number.
  };

  void count_rows();
  const std::uint32_t* ids_with_numbers(const detail::decimal_column& numbers);
  void skip_numbers(const detail::folded_input& input);
  void skip(input_partials& input, std::size_t row);
  void change_places(const detail::folded_input& input, unsigned places);
  void widen(const detail::folded_input& input, std::size_t id, detail::word* state) const;

  const detail::state_layout* layout_;
  std::vector<input_partials> inputs_;
  std::vector<detail::word> empty_row_;  // It starts with the number of rows.
  detail::scratch_array<detail::word> rows_;
  std::array<detail::scratch_array<detail::word>, detail::scale_step::count> states_;
  bool has_far_states_ = false;
  std::size_t ids_in_use_ = 0;

  std::span<const std::uint32_t> ids_;
  std::vector<std::uint32_t> present_ids_;  // With 0 for a row that has no number.
};

}  // namespace twinfold::cpu
