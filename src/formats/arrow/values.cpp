#include "formats/arrow/values.hpp"

#include <numeric>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::arrow {

value_window::value_window(const field& column, const array& data, std::size_t first,
                           std::size_t count)
    : type_(column.values), values_(column.indices ? *data.dictionary : data), count_(count) {
  const std::span places(places_.data(), count);
  if (type_.storage == storage::nulls || type_.storage == storage::other) {
    std::ranges::fill(places, none);
    return;
  }
  std::iota(places.begin(), places.end(), data.offset + first);
  mark_nulls(data);
  if (!column.indices) return;

  const auto* indices = static_cast<const char*>(data.buffers[1]);
  for (std::size_t& place : places) {
    if (place == none) continue;
    const std::size_t index = unsigned_at(indices, column.indices->width, place);
    if (index >= values_.length)
      throw input_error({},
                        "column " + detail::quote_for_message(column.name) +
                            " has an index that is not in its dictionary",
                        "Check what made the table.");
    place = values_.offset + index;
  }
  mark_nulls(values_);
}

void value_window::mark_nulls(const array& data) {
  const auto* validity = static_cast<const char*>(data.buffers[0]);
  if (data.null_count == 0 || validity == nullptr) return;
  for (std::size_t& place : std::span(places_.data(), count_))
    if (place != none && !bit(validity, place)) place = none;
}

}  // namespace twinfold::arrow
