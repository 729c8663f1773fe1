#include "trees/data/survey.hpp"

#include <algorithm>
#include <atomic>

#include "formats/csv/opening/number_styles.hpp"
#include "trees/data/scan_table.hpp"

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

table_survey survey(const table_input& table, const std::vector<std::size_t>& columns,
                    const context& ctx, communicator& ranks) {
  std::vector<std::int64_t> counts(columns.size() * cell_kinds);
  std::vector by_worker(ctx.options().threads, counts);
  std::atomic<std::size_t> rows = 0;
  const auto count_cells = [&](const detail::record_batch& batch, std::size_t worker_index) {
    std::vector<std::int64_t>& own = by_worker[worker_index];
    rows += batch.count;
    for (std::size_t record = 0; record < batch.count; ++record) {
      const row cells = batch.get<row>(record);
      for (std::size_t i = 0; i < columns.size(); ++i)
        ++own[i * cell_kinds + kind_of(cells[i], fixed_point_in(cells, i))];
    }
  };
  statistics left_to_the_next_pass;
  scan_table(table.select({}, columns), ctx, ranks, {count_cells}, left_to_the_next_pass);

  for (const std::vector<std::int64_t>& own : by_worker)
    std::ranges::transform(counts, own, counts.begin(), std::plus());
  ranks.reduce(counts, communicator::operation::sum);
  table_survey found{rows, {}};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::int64_t* of = &counts[i * cell_kinds];
    found.is_text.push_back(of[word_cell] > of[number_cell] ||
                            (of[number_cell] == 0 && of[mark_cell] > 0));
  }
  return found;
}

}  // namespace twinfold::trees
