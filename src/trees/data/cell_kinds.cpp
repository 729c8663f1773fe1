#include "trees/data/cell_kinds.hpp"

#include <algorithm>

#include "formats/csv/opening/number_styles.hpp"

namespace twinfold::trees {
namespace {

using detail::fixed_point;

/// A mark, like ? or -, has no letter or digit. It is no evidence, however common.
enum cell_kind { number_cell, word_cell, mark_cell, missing_cell, cell_kinds };

cell_kind kind_of(bytes cell, const fixed_point& read) {
  if (read.scale == fixed_point::missing) return missing_cell;
  if (read.scale != fixed_point::invalid) return number_cell;
  // A number in another style is one still, and the next pass says what is wrong with it.
  if (std::ranges::any_of(cell, detail::is_digit))
    return detail::could_be_number(cell) ? number_cell : word_cell;
  const auto is_letter = [](unsigned char byte) {
    return byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
  };
  return std::ranges::any_of(cell, is_letter) ? word_cell : mark_cell;
}

}  // namespace

cell_kind_counts::cell_kind_counts(std::size_t columns) : counts_(columns * cell_kinds) {}

void cell_kind_counts::add(const detail::record_batch& batch, std::size_t first_number,
                           std::span<const std::size_t> places) {
  for (std::size_t record = 0; record < batch.count; ++record) {
    const row cells = batch.get<row>(record);
    for (std::size_t i = 0; i < places.size(); ++i)
      ++counts_[i * cell_kinds +
                kind_of(cells[first_number + places[i]], fixed_point_in(cells, places[i]))];
  }
}

void cell_kind_counts::add(const cell_kind_counts& more) {
  std::ranges::transform(counts_, more.counts_, counts_.begin(), std::plus());
}

void cell_kind_counts::add_other_ranks(communicator& ranks) {
  ranks.reduce(counts_, communicator::operation::sum);
}

bool cell_kind_counts::is_text(std::size_t column) const {
  const std::int64_t* of = &counts_[column * cell_kinds];
  return of[word_cell] > of[number_cell] || (of[number_cell] == 0 && of[mark_cell] > 0);
}

}  // namespace twinfold::trees
