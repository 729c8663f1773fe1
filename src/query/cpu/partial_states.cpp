#include "query/cpu/partial_states.hpp"

#include <algorithm>
#include <utility>

namespace twinfold::cpu {

using namespace detail;

namespace {

template <class Fold>
constexpr std::uint32_t partial_words = sizeof(typename Fold::partial) / sizeof(word);

/// Calls visit(place, first), where `first` is the fold's word in a row of partials.
TWINFOLD_DETAIL_INLINE void for_each_fold(const folded_input& input, const fold_words& firsts,
                                          auto&& visit) {
  for (const any_fold& each : input.folds)
    std::visit([&](auto place) { visit(place, firsts[each.index()]); }, each);
}

template <class Fold>
TWINFOLD_DETAIL_INLINE void merge_partial(fold_place<Fold> place, const word* partial,
                                          unsigned places, word* state) {
  auto wide = wide_integer<Fold::words>::of(copy_object<typename Fold::partial>(partial));
  for (int i = 0; i < Fold::degree; ++i)
    multiply_words(wide.words, Fold::words, power_of_ten(word_digits - places));
  Fold::merge(state + place.offset, wide.words);
}

TWINFOLD_DETAIL_INLINE void add_to_whole_states(const folded_input& input,
                                                const decimal_column& numbers, row_list rows,
                                                auto state_of) {
  // The first fold's loop counts too.
  word counted = 1;
  for_each_fold(input, {}, [&]<class Fold>(fold_place<Fold> place, std::uint32_t /*first*/) {
    // Copies, which no store in the loop can change.
    const decimal_column own = numbers;
    const auto own_state_of = state_of;
    const std::size_t offset = place.offset;
    const std::size_t count = input.count;
    for (const word step = std::exchange(counted, 0); const std::uint32_t row : rows) {
      word* const state = own_state_of(row);
      state[count] += step;
      Fold::merge(state + offset, Fold::of(own.at_its_step(row)).words);
    }
  });
}

}  // namespace

void add_to_states(const folded_input& input, const decimal_column& numbers, row_list rows,
                   word* const* states) {
  add_to_whole_states(input, numbers, rows, [states](std::uint32_t row) { return states[row]; });
}

partial_states::partial_states(const state_layout& layout)
    : layout_(&layout), inputs_(layout.numbers().size()), empty_row_(1) {
  for (const folded_input& input : layout.numbers()) {
    for (const any_fold& each : input.folds) {
      const std::size_t first = empty_row_.size();
      inputs_[input.index].firsts[each.index()] = static_cast<std::uint32_t>(first);
      std::visit(
          [&]<class Fold>(fold_place<Fold> /*place*/) {
            empty_row_.resize(first + partial_words<Fold>);
            store_partial<Fold>(&empty_row_[first], Fold::no_partial);
          },
          each);
    }
  }
}

std::size_t partial_states::bytes() const {
  std::size_t total = rows_.bytes();
  for (const scratch_array<word>& each : states_) total += each.bytes();
  for (const input_partials& input : inputs_) total += input.skipped.bytes();
  return total;
}

void partial_states::add_rows(std::span<const std::uint32_t> ids, std::size_t groups) {
  const auto stride = static_cast<std::uint32_t>(empty_row_.size());
  for (word* row = rows_.extend((groups + 1 - ids_in_use_) * stride); row != rows_.end();
       row += stride)
    for (std::size_t i = 0; i < stride; ++i) row[i] = empty_row_[i];
  ids_in_use_ = groups + 1;
  ids_ = ids;
  if (constexpr std::size_t cached_bytes = 256 << 10; rows_.bytes() > cached_bytes)
    for (const word* const rows = rows_.data(); const std::uint32_t id : ids)
      __builtin_prefetch(rows + id * stride, 1, 2);
  if (inputs_.empty()) count_rows();
}

void partial_states::count_rows() {
  word* const counts = rows_.data();
  const std::size_t stride = empty_row_.size();
#pragma GCC unroll 4
  for (const std::uint32_t id : ids_) ++counts[id * stride];
}

const std::uint32_t* partial_states::ids_with_numbers(const decimal_column& numbers) {
  if (numbers.missing.empty() && numbers.others.empty()) return ids_.data();
  present_ids_.assign(ids_.begin(), ids_.end());
  for (const row_list absent : {numbers.missing, numbers.others})
    for (const std::uint32_t row : absent) present_ids_[row] = 0;
  return present_ids_.data();
}

word* partial_states::whole_state(std::size_t id, int step) {
  const std::span<const word> empty = layout_->empty_state();
  scratch_array<word>& states = states_[step];
  has_far_states_ |= step != scale_step::home;
  while (states.size() < ids_in_use_ * empty.size())
    std::ranges::copy(empty, states.extend(empty.size()));
  return states.data() + id * empty.size();
}

TWINFOLD_DETAIL_INLINE void partial_states::skip(input_partials& input, std::size_t row) {
  while (input.skipped.size() < ids_in_use_) input.skipped.push_back(0);
  ++input.skipped[ids_[row]];
}

void partial_states::skip_numbers(const folded_input& input) {
  input_partials& own = inputs_[input.index];
  while (own.skipped.size() < ids_in_use_) own.skipped.push_back(0);
  for (word* const skipped = own.skipped.data(); const std::uint32_t id : ids_) ++skipped[id];
}

void partial_states::add_wide_numbers(const folded_input& input, const decimal_column& numbers) {
  if (input.index == 0) count_rows();
  skip_numbers(input);
  std::array<word*, scale_step::count> by_step{};
  for (int step = numbers.least_step; step <= numbers.greatest_step; ++step)
    by_step[step] = whole_state(0, step);
  std::array<word*, 2 * most_own_places + 1> by_places;
  for (int places = -most_own_places; places <= most_own_places; ++places)
    by_places[places + most_own_places] = by_step[scale_step::of(places)];

  add_to_whole_states(input, numbers, first_rows(ids_.size()),
                      [at_places = &by_places[most_own_places], places = numbers.own_places,
                       ids = ids_with_numbers(numbers), words = layout_->empty_state().size()](
                          std::uint32_t row) { return at_places[places[row]] + ids[row] * words; });
}

void partial_states::add_numbers(const folded_input& input, const decimal_column& numbers) {
  input_partials& own = inputs_[input.index];
  bool counts_rows = input.index == 0;
  if (own.has_any && own.places != numbers.places) {
    if (std::exchange(counts_rows, false)) count_rows();
    change_places(input, numbers.places);
  }
  own.places = numbers.places;
  own.has_any = true;
  const std::size_t stride = empty_row_.size();
  for (const row_list absent : {numbers.missing, numbers.others}) {
    for (const std::uint32_t row : absent) {
      skip(own, row);
      if (counts_rows) ++rows_[ids_[row] * stride];
    }
  }
  const partial_table table{rows_.data(), stride, own.firsts, counts_rows};
  const std::span ids(ids_with_numbers(numbers), ids_.size());
  for (std::size_t row = 0; (row = update_partials(table, ids, numbers.units, row)) < ids.size();) {
    word* const partials = &rows_[ids[row] * stride];
    for_each_fold(input, own.firsts, [&]<class Fold>(fold_place<Fold> place, std::uint32_t first) {
      if constexpr (Fold::is_additive) {
        merge_partial(place, partials + first, own.places, whole_state(ids[row]));
        store_partial<Fold>(partials + first, Fold::no_partial);
      }
    });
  }
}

// The rows of this batch have been counted already, but their numbers are yet to come.
void partial_states::change_places(const folded_input& input, unsigned places) {
  input_partials& own = inputs_[input.index];
  skip_numbers(input);
  for (std::size_t id = 0; id < ids_in_use_; ++id) {
    word* const row = &rows_[id * empty_row_.size()];
    if (row[0] == own.skipped[id]) continue;
    widen(input, id, whole_state(id));
    own.skipped[id] = row[0];
    for_each_fold(input, own.firsts,
                  [&]<class Fold>(fold_place<Fold> /*place*/, std::uint32_t first) {
                    store_partial<Fold>(row + first, Fold::no_partial);
                  });
  }
  for (const std::uint32_t id : ids_) --own.skipped[id];
  own.places = places;
}

TWINFOLD_DETAIL_INLINE void partial_states::widen(const folded_input& input, std::size_t id,
                                                  word* state) const {
  const input_partials& own = inputs_[input.index];
  const word* const row = &rows_[id * empty_row_.size()];
  const word count = row[0] - (id < own.skipped.size() ? own.skipped[id] : 0);
  if (count == 0) return;
  state[input.count] += count;
  for_each_fold(input, own.firsts, [&](auto place, std::uint32_t first) {
    merge_partial(place, row + first, own.places, state);
  });
}

void partial_states::write_state(std::size_t id, word* state) const {
  const std::span<const word> empty = layout_->empty_state();
  const bool has_whole = (id + 1) * empty.size() <= states_[scale_step::home].size();
  std::copy_n(has_whole ? states_[scale_step::home].data() + id * empty.size() : empty.data(),
              empty.size(), state);
  if (const auto offset = layout_->row_count()) state[*offset] += rows_[id * empty_row_.size()];
  for (const folded_input& input : layout_->numbers()) widen(input, id, state);
}

}  // namespace twinfold::cpu
