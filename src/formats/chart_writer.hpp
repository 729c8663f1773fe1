// Draws a table as SVG: lines where its first column is time, and otherwise bars.
#pragma once
#include "formats/result_writer.hpp"

namespace twinfold::detail {

struct chart_options {
  /// The columns of numbers to draw. With lines, the keys after the first tell more series apart.
  std::vector<std::size_t> drawn;
  std::string title;
  /// The last rows, which are totals and are left out.
  std::size_t total_rows = 0;
  std::string date_format = {};
};

/// It throws usage_error for more bars, lines or points than a picture can show.
std::unique_ptr<result_writer> make_chart_writer(const std::vector<output_column>& columns,
                                                 const zone_rules& zones, chart_options options,
                                                 result_writer::sink output);

}  // namespace twinfold::detail
