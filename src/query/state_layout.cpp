#include "query/state_layout.hpp"

#include <algorithm>
#include <array>

namespace twinfold::detail {
namespace {

constexpr std::array<word, 1> no_count = {0};

}  // namespace

bool folded_input::is_summed() const {
  return std::ranges::any_of(folds, [](const any_fold& each) {
    return std::holds_alternative<fold_place<sum_fold>>(each);
  });
}

std::uint32_t state_layout::append(std::span<const word> empty) {
  empty_.insert(empty_.end(), empty.begin(), empty.end());
  return static_cast<std::uint32_t>(empty_.size() - empty.size());
}

std::uint32_t state_layout::count_rows() {
  if (!row_count_) row_count_ = append(no_count);
  return *row_count_;
}

folded_input& state_layout::numbers_in(std::uint32_t column) {
  if (const auto found = std::ranges::find(numbers_, column, &folded_input::column);
      found != numbers_.end())
    return *found;
  return numbers_.emplace_back(
      folded_input{{static_cast<std::uint32_t>(numbers_.size()), append(no_count)}, column});
}

std::uint32_t state_layout::collect(const collected_input& wanted) {
  const auto found = std::ranges::find_if(collected_, [&](const collected_input& each) {
    return each.values.column == wanted.values.column && each.is_numbers == wanted.is_numbers &&
           each.extremes == wanted.extremes && each.are_largest == wanted.are_largest &&
           each.keeps_repeats == wanted.keeps_repeats;
  });
  const auto index = static_cast<std::uint32_t>(found - collected_.begin());
  if (index == collected_.size()) collected_.push_back(wanted);
  return index;
}

pick_aggregate state_layout::place(pick_aggregate pick) {
  std::vector<word> empty(pick.words());
  pick.clear(empty.data());
  pick.offset = append(empty);
  return picks_.emplace_back(pick);
}

void state_layout::merge(std::span<const entry_match> matches) const {
  const auto merge_at = [matches](std::uint32_t offset, auto&& merge_words) {
    for (const auto [into, from] : matches)
      merge_words(entry_format::value(into) + offset, entry_format::value(from) + offset);
  };
  const auto add_count = [](word* into, const word* from) { *into += *from; };
  if (row_count_) merge_at(*row_count_, add_count);
  for (const folded_input& input : numbers_) {
    merge_at(input.count, add_count);
    for (const any_fold& each : input.folds)
      std::visit(
          [&]<class Fold>(fold_place<Fold> place) {
            merge_at(place.offset, [](word* into, const word* from) { Fold::merge(into, from); });
          },
          each);
  }
  for (const pick_aggregate& pick : picks_)
    merge_at(pick.offset, [&](word* into, const word* from) { pick.merge(into, from); });
}

}  // namespace twinfold::detail
