#include "formats/arrow/flat_columns.hpp"

#include <fmt/format.h>

#include <cstring>
#include <limits>

#include "columns/categories.hpp"
#include "columns/number_forms.hpp"
#include "columns/printing.hpp"
#include "core/interruption.hpp"
#include "core/text.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

/// Calls visit(view, row) for each row.
void for_each_value(const table& rows, std::size_t column, auto&& visit) {
  for (const batch& each : rows.batches) {
    const column_view view = view_of(rows.fields[column], each.columns[column]);
    check_codes(view, each.rows, "the table");
    for (std::size_t row = 0; row < each.rows; ++row) visit(view, row);
    interruption_scope::poll();
  }
}

double double_at(const column_view& view, std::size_t row) {
  const char* value = view.values + view.place_of(row) * view.width;
  switch (view.stored) {
    case storage::floats:
      if (view.width == sizeof(double)) return load_as<double>(value);
      return view.width == sizeof(float) ? load_as<float>(value)
                                         : static_cast<float>(load_as<float16>(value));
    case storage::decimals: return from_words(view.units(row).words, view.scale).to_double();
    case storage::unsigned_integers:
      return static_cast<double>(static_cast<word>(view.ordinal(row)));
    default: return static_cast<double>(view.ordinal(row));
  }
}

/// A float is spelled as Python spells it, since a model names its categories so.
std::string name_of(const column_view& values, std::size_t row, const value_printer& printer) {
  if (values.stored == storage::floats && values.width == sizeof(double))
    return fmt::to_string(double_at(values, row) + 0.0);
  if (values.stored == storage::floats)
    return fmt::to_string(static_cast<float>(double_at(values, row)) + 0.0F);
  byte_buffer text;
  printer.append(values, row, text);
  return std::string(text.view());
}

}  // namespace

void copy_floats(const table& rows, std::size_t column, std::span<double> out) {
  for_each_value(
      rows, column, [next = out.begin()](const column_view& view, std::size_t row) mutable {
        *next++ =
            view.is_null(row) ? std::numeric_limits<double>::quiet_NaN() : double_at(view, row);
      });
}

bool copy_integers(const table& rows, std::size_t column, std::span<std::int64_t> out) {
  bool has_nulls = false;
  for_each_value(
      rows, column, [&, next = out.begin()](const column_view& view, std::size_t row) mutable {
        has_nulls |= view.is_null(row);
        *next++ = view.is_null(row) ? std::numeric_limits<std::int64_t>::min() : view.ordinal(row);
      });
  return has_nulls;
}

std::vector<std::string> copy_codes(const table& rows, std::size_t column, const zone_rules& zones,
                                    std::span<std::int64_t> out) {
  categories seen;
  for_each_value(
      rows, column, [&, next = out.begin()](const column_view& view, std::size_t row) mutable {
        *next++ = view.is_null(row) ? -1 : static_cast<std::int64_t>(seen.add(view, row));
      });
  const value_printer printer(rows.fields[column].values, zones);
  std::vector<std::string> names(seen.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = name_of(seen.values(), i, printer);
  return names;
}

flat_array flatten(const table& rows, std::size_t column, std::optional<gpu::array_place> place) {
  const field& described = rows.fields[column];
  const column_type& type = described.values;
  const std::string label = "column " + quote_for_message(described.name);
  if (!type.is_number() || type.stored == storage::decimals || type.stored == storage::nulls)
    throw usage_error(label + " holds neither integers nor floats", "Take it through Arrow.");
  const std::size_t size = rows.rows();
  if (rows.batches.size() == 1 && rows.batches[0].gpu) {
    const array& only = rows.batches[0].columns[column];
    return {type, {only.owner, only.buffers[1]}, size};
  }

  const std::shared_ptr<char[]> values =
      std::make_unique_for_overwrite<char[]>(size * type.width + 1);
  for_each_value(
      rows, column, [&, next = values.get()](const column_view& view, std::size_t row) mutable {
        if (!view.is_null(row))
          std::memcpy(next, view.values + view.place_of(row) * type.width, type.width);
        else if (type.stored == storage::floats)
          std::memset(next, 0xFF, type.width);  // A NaN of any width.
        else
          throw usage_error(label + " has a null, which an array of integers cannot hold",
                            "Take it through Arrow.");
        next += type.width;
      });
  if (place) return {type, gpu::upload_array(*place, values.get(), size * type.width), size};
  return {type, values, size};
}

}  // namespace twinfold::arrow
