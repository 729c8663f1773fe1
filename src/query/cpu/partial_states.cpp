#include "query/cpu/partial_states.hpp"

#include <algorithm>
#include <cstring>

namespace twinfold::cpu {

using namespace detail;

namespace {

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
#pragma GCC unroll 4
  for (; row < rows; ++row) {
    word* place = partials + starts[row];
    auto partial = copy_object<typename Fold::partial>(place);
    if (!Fold::update(partial, units[row])) [[unlikely]]
      break;
    store_partial<Fold>(place, partial);
  }
  return row;
}

}  // namespace

void add_to_states(const folded_input& input, const decimal_column& numbers, row_list rows,
                   word* const* states) {
  for (const std::uint32_t row : rows) ++states[row][input.count];
  for_each_fold(
      input, 0,
      [numbers, rows, states]<class Fold>(fold_place<Fold> place, std::uint32_t /*first*/) {
        for (const std::uint32_t row : rows)
          Fold::merge(states[row] + place.offset, Fold::of(numbers.at_home(row)).words);
      });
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
  std::size_t total = rows_.bytes() + states_.bytes();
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

word* partial_states::whole_state(std::size_t id) {
  const std::span<const word> empty = layout_->empty_state();
  while (states_.size() < ids_in_use_ * empty.size())
    std::ranges::copy(empty, states_.extend(empty.size()));
  return states_.data() + id * empty.size();
}

TWINFOLD_DETAIL_INLINE void partial_states::skip(input_partials& input, std::size_t row) {
  while (input.skipped.size() < ids_in_use_) input.skipped.push_back(0);
  ++input.skipped[ids_[row]];
}

void partial_states::skip_numbers(const folded_input& input) {
  for (std::size_t row = 0; row < ids_.size(); ++row) skip(inputs_[input.index], row);
}

void partial_states::add_numbers(const folded_input& input, const decimal_column& numbers,
                                 const column_view& source) {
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
  if (!is_text(source.stored) && !source.is_dictionary())
    for (std::size_t at = 0; at < rows * source.width; at += 64)
      __builtin_prefetch(source.values + rows * source.width + at, 0, 2);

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
  const bool has_whole = (id + 1) * empty.size() <= states_.size();
  std::copy_n(has_whole ? states_.data() + id * empty.size() : empty.data(), empty.size(), state);
  if (const auto offset = layout_->row_count()) state[*offset] += rows_[id * empty_row_.size()];
  for (const folded_input& input : layout_->numbers()) widen(input, id, state);
}

}  // namespace twinfold::cpu
