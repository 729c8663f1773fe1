#include "formats/arrow/flat_columns.hpp"

#include <limits>

#include "core/interruption.hpp"
#include "formats/arrow/cell_printer.hpp"
#include "formats/arrow/dictionary.hpp"
#include "formats/arrow/values.hpp"
#include "query/finish/number_forms.hpp"

namespace twinfold::arrow {
namespace {

template <class Number>
bool copy_numbers(const table& rows, std::size_t column, Number null, Number* out) {
  const field& described = rows.fields[column];
  bool has_nulls = false;
  for (const batch& each : rows.batches) {
    visit_all(
        described, each.columns[column],
        [&](std::size_t i) {
          out[i] = null;
          has_nulls = true;
        },
        [&]<class Value>(std::size_t i, const Value& value) {
          if constexpr (std::is_arithmetic_v<Value>)
            out[i] = static_cast<Number>(value);
          else if constexpr (std::is_same_v<Value, wide_integer>)
            out[i] = static_cast<Number>(
                detail::from_words(value, -described.values.scale).to_long_double());
        });
    out += each.rows;
  }
  return has_nulls;
}

}  // namespace

void copy_floats(const table& rows, std::size_t column, std::span<double> out) {
  copy_numbers(rows, column, std::numeric_limits<double>::quiet_NaN(), out.data());
}

bool copy_integers(const table& rows, std::size_t column, std::span<std::int64_t> out) {
  return copy_numbers(rows, column, std::numeric_limits<std::int64_t>::min(), out.data());
}

std::vector<std::string> copy_codes(const table& rows, std::size_t column, const zone_rules& zones,
                                    std::span<std::int64_t> out) {
  const cell_printer printer(rows.fields[column], detail::cell_form::text, zones);
  dictionary seen;
  auto next = out.begin();
  for (const batch& each : rows.batches) {
    printer.for_each(each.columns[column], [&](std::string_view cell) {
      *next++ = cell.empty() ? -1 : static_cast<std::int64_t>(seen.add(detail::text_of_cell(cell)));
    });
    detail::interruption_scope::poll();
  }
  return {seen.cells().begin(), seen.cells().end()};
}

}  // namespace twinfold::arrow
