// A report as Arrow's arrays.
#pragma once
#include "formats/arrow/result_types.hpp"
#include "query/finish/report_body.hpp"

namespace twinfold::detail {

struct arrow_result {
  /// Where the input was on a GPU, and all columns are plain numbers, this is there too.
  arrow::table rows;
  /// Where the input was.
  std::optional<gpu::array_place> place;
};

void warn_of_rounding(statistics& stats, const std::string& column);

/// Sorts and converts this rank's rows on the report's threads, and adds that phase and its
/// warnings to `stats`. Throws input_error for a value that its column's type cannot hold.
arrow_result to_arrow(const report_body& body, const arrow::result_options& options,
                      statistics& stats);

}  // namespace twinfold::detail
