#include "query/bind/filter_pushdown.hpp"

#include <algorithm>
#include <numeric>

#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/conditions.hpp"
#include "query/bind/date_formats.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {
namespace {

bool fails(const row_filter& filter, const condition& asked, const column_view& column,
           std::size_t row) {
  return filter.judge(asked, column, row) == row_filter::verdict::fails;
}

bool may_pass_between(const row_filter& filter, const condition& asked,
                      const column_view& extremes) {
  using enum condition::test;
  const bool is_in_column_order = asked.kind == number ? !is_text(extremes.stored)
                                  : asked.kind == text ? is_text(extremes.stored)
                                                       : asked.units_per_day != 0;
  if (!is_in_column_order) return true;
  condition one = asked;
  one.literal_count = 1;
  const auto may_be = [&](std::size_t extreme, unsigned relations) {
    one.accepted = static_cast<std::uint8_t>(relations);
    return !fails(filter, one, extremes, extreme);
  };
  const auto accepts = [&](unsigned relation) { return (asked.accepted & relation) != 0; };
  for (; one.first_literal < asked.first_literal + asked.literal_count; ++one.first_literal)
    if ((accepts(condition::less) && may_be(0, condition::less)) ||
        (accepts(condition::greater) && may_be(1, condition::greater)) ||
        (accepts(condition::equal) && may_be(0, condition::less | condition::equal) &&
         may_be(1, condition::greater | condition::equal)))
      return true;
  return false;
}

/// Whether a cell with that value fails, both as CSV's and as a typed column's.
bool rules_out(row_filter filter, const partition_value& value) {
  const std::string text = value.text + std::string(text_padding, '\0');
  const field_span span{0, static_cast<std::uint32_t>(value.text.size())};
  column_view cell = spanned_texts(&span, text);
  cell.missing_markers = filter.rules.markers();
  if (!fails(filter, filter.conditions[0], cell, 0)) return false;
  filter.rules.is_text_source = false;
  return fails(filter, filter.conditions[0], value.is_null ? column_view() : cell, 0);
}

}  // namespace

bool may_pass(const row_filter& filter, std::size_t column, const column_bounds& bounds) {
  return std::ranges::all_of(filter.conditions, [&](const condition& asked) {
    if (asked.column != column) return true;
    if (bounds.may_have_nulls && !fails(filter, asked, column_view(), 0)) return true;
    if (!bounds.may_have_values) return false;
    if (asked.kind == condition::test::missing) return (asked.accepted & condition::less) != 0;
    return !bounds.extremes || may_pass_between(filter, asked, *bounds.extremes);
  });
}

pruned_files prune_partitions(const file_list& all, const group_options& options) {
  pruned_files pruned{all, {}};
  if (all.partitions.empty()) return pruned;
  input_plan folders{.sources = {}, .kind = record_kind::rows};
  for (const partition_column& each : all.partitions)
    folders.all_columns.push_back(each.described.name);
  folders.select_listed(folders.all_columns.size());
  const std::string markers = join_markers(options.table.missing);
  const std::string date_format = checked_date_format(options.date_format);
  const cell_rules rules{markers, date_format};

  for (const std::string& text : options.where) {
    const std::optional<std::size_t> column = column_tested_by(text, *folders.selected_names);
    if (!column) continue;
    column_finder columns(folders);
    filter_plan one;
    one.add(text, columns, rules);
    const std::string& name = folders.all_columns[*column];
    const auto is_ruled_out = [&](const source& file) {
      const std::optional<partition_value> value = partition_of(file, name);
      return value && rules_out(one.with(rules), *value);
    };
    if (std::erase_if(pruned.kept.files, is_ruled_out) != 0) pruned.tested.push_back(name);
  }
  if (pruned.kept.files.empty()) pruned.kept.files = {all.files[0]};
  return pruned;
}

}  // namespace twinfold::detail
