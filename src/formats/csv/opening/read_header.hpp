#pragma once
#include "formats/csv/opening/directives.hpp"
#include "formats/csv/opening/open_source.hpp"

namespace twinfold::detail {

struct header_request {
  const table_options& options;
  const table_hints& hints;
  const open_source* earlier;  ///< The input's first file, where this is another.
  const std::optional<directives>& declared;
};

/// `table` is at its first row, and has its dialect. Names its columns, settles the widths of its
/// rows, moves it to the first that is data, and notes what the user should hear of all that.
void read_header(open_source& table, const header_request& request);

}  // namespace twinfold::detail
