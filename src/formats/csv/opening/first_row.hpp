// Whether a table's first row is a header. Each column gives its evidence.
#pragma once
#include <span>
#include <string>

#include "formats/csv/opening/row_sample.hpp"

namespace twinfold::detail {

struct first_row {
  enum class verdict { header, unclear, data };

  verdict is = verdict::unclear;
  bool names_types = false;   ///< It has words or years above numbers or dates.
  bool has_values = false;    ///< It has numbers or dates where the rows below do.
  bool shares_cells = false;  ///< With rows below that are no mere copies of it.
};

/// `cells` are those of the row at `index`, with an empty one for any column that it leaves out.
first_row judge_first_row(const row_sample& rows, std::size_t index,
                          std::span<const std::string> cells);

}  // namespace twinfold::detail
