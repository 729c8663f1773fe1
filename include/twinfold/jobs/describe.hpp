#pragma once
#include <string>
#include <vector>

#include "twinfold/core/context.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/jobs/report.hpp"

namespace twinfold {

struct describe_options {
  table_options table = {};
  /// As in `group_options`.
  std::string date_format = {};
};

/// A row for each of the input's columns: its type, its counts of values, missing cells and
/// different values, its least, greatest and mean, and its commonest values. All are exact, and
/// from one pass. The report's statistics say how the input was read, and the records of its "map"
/// phases are the input's rows. Throws like `run`.
report describe(std::vector<source> sources, const describe_options& options = {},
                const context& ctx = context());

}  // namespace twinfold
