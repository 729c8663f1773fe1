#include "query/cpu/partial_states.hpp"

#include <algorithm>
#include <cstring>

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t rows_per_line = 8;

template <class Fold>
constexpr std::uint32_t partial_words = sizeof(typename Fold::partial) / sizeof(word);

template <class Fold>
void store_partial(word* place, typename Fold::partial value) {
  std::memcpy(place, &value, sizeof value);
}

/// Calls visit(place, first), where `first` is the fold's word in a row of partials.
TWINFOLD_DETAIL_INLINE void for_each_fold(const folded_input& input, std::uint32_t first,
                                          auto&& visit) {
  for (const any_fold& each : input.folds)
    std::visit(
        [&]<class Fold>(fold_place<Fold> place) {
          visit(place, first);
          first += partial_words<Fold>;
        },
        each);
}

template <class Fold>
TWINFOLD_DETAIL_INLINE void merge_partial(fold_place<Fold> place, const word* partial,
                                          unsigned places, word* state) {
  auto wide = wide_integer<Fold::words>::of(copy_object<typename Fold::partial>(partial));
  for (int i = 0; i < Fold::degree; ++i)
    multiply_words(wide.words, Fold::words, power_of_ten(word_digits - places));
  Fold::merge(state + place.offset, wide.words);
}

/// Returns the first row from `row` on whose partial would overflow, or else `rows`.
template <class Fold>
[[gnu::noinline]] std::size_t update_partials(word* partials, const std::uint32_t* starts,
                                              const std::int64_t* units, std::size_t row,
                                              std::size_t rows) {
  const auto update = [=](std::size_t at) {
    word* place = partials + starts[at];
    auto partial = copy_object<typename Fold::partial>(place);
    if (!Fold::update(partial, units[at])) [[unlikely]]
      return false;
    store_partial<Fold>(place, partial);
    return true;
  };
  for (; row + rows_per_line <= rows; row += rows_per_line) {
    // The units may be a frame's own, and the next batch's then come in while this one is worked
    // on.
    __builtin_prefetch(units + rows + row, 0, 2);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows_per_line; ++i)
      if (!update(row + i)) return row + i;
  }
  while (row < rows && update(row)) ++row;
  return row;
}

TWINFOLD_DETAIL_INLINE void add_to_whole_states(const folded_input& input,
                                                const decimal_column& numbers, row_list rows,
                                                auto state_of) {
  // The first fold's loop counts too.
  word counted = 1;
  for_each_fold(input, 0, [&]<class Fold>(fold_place<Fold> place, std::uint32_t /*first*/) {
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
    inputs_[input.index].first = static_cast<std::uint32_t>(empty_row_.size());
    for_each_fold(input, inputs_[input.index].first,
                  [&]<class Fold>(fold_place<Fold> /*place*/, std::uint32_t first) {
                    empty_row_.resize(first + partial_words<Fold>);
                    store_partial<Fold>(&empty_row_[first], Fold::no_partial);
                  });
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
  starts_.resize(std::max(starts_.size(), ids.size()));
  std::uint32_t* const starts = starts_.data();
  word* const counts = rows_.data();
  if (constexpr std::size_t cached_bytes = 256 << 10; rows_.bytes() > cached_bytes)
    for (const std::uint32_t id : ids) __builtin_prefetch(counts + id * stride, 1, 2);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < ids.size(); ++row) ++counts[starts[row] = ids[row] * stride];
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
  skip_numbers(input);
  std::array<word*, scale_step::count> by_step{};
  for (int step = numbers.least_step; step <= numbers.greatest_step; ++step)
    by_step[step] = whole_state(0, step);
  std::array<word*, 2 * most_own_places + 1> by_places;
  for (int places = -most_own_places; places <= most_own_places; ++places)
    by_places[places + most_own_places] = by_step[scale_step::of(places)];

  present_ids_.assign(ids_.begin(), ids_.end());
  for (const row_list absent : {numbers.missing, numbers.others})
    for (const std::uint32_t row : absent) present_ids_[row] = 0;
  add_to_whole_states(input, numbers, first_rows(ids_.size()),
                      [at_places = &by_places[most_own_places], places = numbers.own_places,
                       ids = present_ids_.data(), words = layout_->empty_state().size()](
                          std::uint32_t row) { return at_places[places[row]] + ids[row] * words; });
}

void partial_states::add_numbers(const folded_input& input, const decimal_column& numbers) {
  input_partials& own = inputs_[input.index];
  if (own.has_any && own.places != numbers.places) change_places(input, numbers.places);
  own.places = numbers.places;
  own.has_any = true;
  for (const row_list absent : {numbers.missing, numbers.others}) {
    for (const std::uint32_t row : absent) {
      skip(own, row);
      starts_[row] = 0;
    }
  }
  const std::size_t rows = ids_.size();
  for_each_fold(input, own.first, [&]<class Fold>(fold_place<Fold> place, std::uint32_t first) {
    word* const partials = rows_.data() + first;
    for (std::size_t row = 0; (row = update_partials<Fold>(partials, starts_.data(), numbers.units,
                                                           row, rows)) < rows;) {
      merge_partial(place, partials + starts_[row], own.places,
                    whole_state(starts_[row] / empty_row_.size()));
      store_partial<Fold>(partials + starts_[row], Fold::no_partial);
    }
  });
  for (const row_list absent : {numbers.missing, numbers.others})
    for (const std::uint32_t row : absent)
      starts_[row] = ids_[row] * static_cast<std::uint32_t>(empty_row_.size());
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
    for_each_fold(input, own.first,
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
  for_each_fold(input, own.first, [&](auto place, std::uint32_t first) {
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
