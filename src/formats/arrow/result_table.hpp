#pragma once
#include "formats/arrow/result_types.hpp"
#include "twinfold/jobs/report.hpp"

namespace twinfold::arrow {

/// Sorts and converts the rows on the report's threads, a batch for each part. Throws input_error
/// for a value that its column's type cannot hold.
table table_of(report& found, const result_options& options);

}  // namespace twinfold::arrow
