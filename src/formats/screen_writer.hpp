// A table for a person at a terminal: it fits the width, lines up decimal points, shows both ends
// of a long result, and may have bars beside its rows.
#pragma once
#include <optional>

#include "formats/result_writer.hpp"

namespace twinfold::detail {

struct screen_options {
  /// Nothing where lines may have any length.
  std::optional<std::size_t> width = {};
  bool shows_all_rows = false;
  /// The column of numbers to draw.
  std::optional<std::size_t> bar_column = {};
  /// The last rows, which are totals and get no bar.
  std::size_t total_rows = 0;
};

std::unique_ptr<result_writer> make_screen_writer(const std::vector<output_column>& columns,
                                                  const zone_rules& zones, screen_options options,
                                                  result_writer::sink output);

/// A printed number as a double, or nothing for a cell that is missing, infinite or text.
std::optional<double> plotted_value(std::string_view cell);

}  // namespace twinfold::detail
