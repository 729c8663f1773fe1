#include "query/finish/output_rows.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

output_rows::output_rows(const group_query& query, const word* all_rows)
    : query_(query),
      shape_(query.shape()),
      values_(shape_.steps),
      grouped_(query, query.columns(), std::nullopt),
      inputs_(shape_.inputs.size()),
      of_all_rows_(query, query.columns(), std::nullopt),
      repeaters_(inputs_.size()),
      packers_(inputs_.size()) {
  if (all_rows == nullptr) return;
  all_rows_.read_rows({&all_rows, 1}, {}, query.aggregates().size());
  for (const std::size_t list : shape_.lists) {
    const std::string own(text_of(all_rows_.cells[list][0], all_rows_.texts.text()));
    bytes items = own;
    all_rows_.cells[list][0] = extremes_aggregate::take_item(items, all_rows_.texts);
  }
  all_rows_batch_ = of_all_rows_.assemble(all_rows_);
}

void output_rows::make(finished_groups& groups, std::size_t level, bool is_tested,
                       const consumer& use) {
  if (shape_.lists.empty()) {
    ranks_.assign(groups.keys.size(), 0);
    return evaluate(groups, level, is_tested, use);
  }
  const auto start_batch = [&] {
    expanded_.clear(groups.cells.size());
    ranks_.clear();
  };
  start_batch();
  std::vector<std::optional<bytes>> lists(groups.cells.size());
  for (std::size_t group = 0; group < groups.keys.size(); ++group) {
    for (const std::size_t i : shape_.lists)
      lists[i] = text_of(groups.cells[i][group], groups.texts.text());
    const auto has_more = [&](std::size_t list) { return !lists[list]->empty(); };
    for (word rank = 0; rank == 0 || std::ranges::any_of(shape_.lists, has_more); ++rank) {
      expanded_.keys.push_back(groups.keys[group]);
      ranks_.push_back(rank);
      for (std::size_t i = 0; i < lists.size(); ++i)
        expanded_.cells[i].push_back(
            lists[i] ? extremes_aggregate::take_item(*lists[i], expanded_.texts)
                     : expanded_.texts.add_copy(groups.cells[i][group], groups.texts.text()));
      if (ranks_.size() < column_batch::most_rows) continue;
      evaluate(expanded_, level, is_tested, use);
      start_batch();
    }
  }
  if (!ranks_.empty()) evaluate(expanded_, level, is_tested, use);
}

column_batch output_rows::read_inputs(finished_groups& groups) {
  static constexpr std::uint32_t first_row[column_batch::most_rows] = {};
  const std::size_t rows = groups.keys.size();
  const column_batch own = inputs_.empty() ? column_batch() : grouped_.assemble(groups);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const auto [column, is_of_all_rows] = shape_.inputs[i];
    inputs_[i] = is_of_all_rows
                     ? repeaters_[i].take(all_rows_batch_.columns[column], {first_row, rows})
                     : own.columns[column];
    if (!is_text(inputs_[i].stored) || inputs_[i].is_dictionary()) continue;
    // Only text in this form can be read as numbers.
    const column_view texts = inputs_[i];
    inputs_[i] = packers_[i].pack(
        rows, [&](std::size_t row) { return texts.is_null(row) ? bytes() : texts.cell(row); });
    inputs_[i].validity = texts.validity;
    inputs_[i].style = first_guess(query_.input().first, query_.input().table);
    inputs_[i].missing_markers = query_.rules().markers();
  }
  return {rows, inputs_.data(), inputs_.size()};
}

fixed_point output_rows::cell_of(expr::node_id node, std::size_t row, column_role role) {
  const expr::value found = values_.evaluate(node)[row];
  if (expr::is_fault(found)) {
    const column_fault fault = values_.blame(node, row);
    const column_view& cells = inputs_[fault.column];
    throw input_error(
        {},
        fmt::format("after grouping, column {}{}: {}",
                    quote_for_message(query_.columns()[shape_.inputs[fault.column].grouped].name),
                    is_text(cells.stored) ? " holds " + quote_for_message(cells.cell(row)) : "",
                    fault.cause),
        fault.remedy);
  }
  if (found.scale == expr::text_scale) return rows_.texts.add_text(expr::text_in(found));
  if (std::int64_t count = 0; role == column_role::count && expr::to_count(found, count))
    return expr::integer(count);
  return found.scale == fixed_point::too_long ? rows_.texts.add(to_decimal(found, values_.digits()))
                                              : found;
}

void output_rows::evaluate(finished_groups& groups, std::size_t level, bool is_tested,
                           const consumer& use) {
  const std::size_t outputs = shape_.outputs.size();
  rows_.clear(outputs + 1);
  // Before `groups` becomes a batch, which takes the order out of its dates.
  for (std::size_t i = 0; i < outputs; ++i)
    if (const std::optional<std::size_t> aggregate = shape_.outputs[i].aggregate)
      for (const fixed_point& cell : groups.cells[*aggregate])
        rows_.cells[i].push_back(rows_.texts.add_copy(cell, groups.texts.text()));
  values_.start(read_inputs(groups));

  for (std::size_t row = 0; row < groups.keys.size(); ++row) {
    if (is_tested && shape_.having &&
        !expr::is_true(cell_of(*shape_.having, row, column_role::value)))
      continue;
    for (std::size_t i = 0; i < outputs; ++i) {
      if (shape_.outputs[i].aggregate)
        rows_.cells[i][rows_.keys.size()] = rows_.cells[i][row];
      else
        rows_.cells[i].push_back(
            cell_of(shape_.outputs[i].node, row, shape_.columns[query_.keys().size() + i].role));
    }
    rows_.cells.back().push_back(row_place{ranks_[row], level}.cell());
    rows_.keys.push_back(groups.keys[row]);
  }
  for (std::vector<fixed_point>& column : rows_.cells) column.resize(rows_.keys.size());
  if (!rows_.keys.empty()) use(rows_);
}

}  // namespace twinfold::detail
