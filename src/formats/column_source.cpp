#include "formats/column_source.hpp"

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

void check_form(const field& column, column_form form, const std::string& name) {
  const std::string label = "column " + quote_for_message(column.name);
  if (column.values.stored == storage::other)
    throw input_error(
        {name}, label + " holds neither numbers, text, dates nor flags",
        "Leave it out, or cast it to one of those. A list or a map has no one value.");
  if (column.values.is_text() && !column.holds_numbers && form == column_form::number)
    throw input_error({name}, label + " holds text, where numbers are needed",
                      "Cast it to numbers. To compare it as text, put the value in quotes.");
}

}  // namespace twinfold::detail
