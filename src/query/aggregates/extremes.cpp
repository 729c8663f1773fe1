#include "query/aggregates/extremes.hpp"

#include "query/aggregates/collected_numbers.hpp"

namespace twinfold::detail {
namespace {

// An item is one of these marks, and then a cell, or what `sortable_number` wrote.
constexpr char cell_item = 'c', sortable_item = 's';

/// Leaves the wanted ones in `values`, the most extreme first.
template <class Value>
void select_extremes(const group_view& group, auto append_values, const collected_input& input,
                     std::vector<Value>& values) {
  const auto keep_wanted = [&] {
    const auto end = values.begin() + std::min<std::ptrdiff_t>(input.extremes, std::ssize(values));
    std::partial_sort(values.begin(), end, values.end(), [&](const Value& a, const Value& b) {
      return input.are_largest ? b < a : a < b;
    });
    values.erase(end, values.end());
  };
  values.clear();
  group.for_each_attachment([&](attachment found) {
    append_values(found, values);
    if (values.size() > 4 * std::size_t{input.extremes} + 1024) keep_wanted();
  });
  keep_wanted();
}

}  // namespace

fixed_point extremes_aggregate::finish(const group_view& group, cell_store& cells) const {
  const collected_input& input = group.layout().collected()[collected];
  const run_summary runs = summarise(group, collected);
  std::string list;
  if (runs.is_narrow) {
    select_extremes(group, narrow_values{collected, runs.places}, input, group.scratch().integers);
    for (const std::int64_t value : group.scratch().integers) {
      const fixed_point cell = number_of(value, runs.places, input);
      (list += cell_item).append(reinterpret_cast<const char*>(&cell), sizeof cell);
    }
  } else {
    std::vector<sortable_value> values;
    select_extremes(group, any_values{collected, input}, input, values);
    for (const sortable_value& value : values) (list += sortable_item) += value.written();
  }
  return cells.add_text(list);
}

fixed_point extremes_aggregate::take_item(bytes& list, cell_store& cells) {
  if (list.empty()) return missing_number();
  const bool is_cell = list[0] == cell_item;
  const bytes item =
      list.substr(1, is_cell ? sizeof(fixed_point) : sortable_number::size_at(list.data() + 1));
  list = list.substr(1 + item.size());
  return is_cell ? copy_object<fixed_point>(item.data()) : cells.add_sortable(item);
}

}  // namespace twinfold::detail
