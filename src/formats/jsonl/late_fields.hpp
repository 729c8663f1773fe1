// JSON has no header, so a table has fields that its first lines do not show.
#pragma once
#include <string>
#include <vector>

#include "formats/input_plan.hpp"

namespace twinfold::jsonl {

/// `plan` with a column for every field, which takes a pass over all its sources but the pipes.
/// One that is not JSON, or has had its columns selected, stays as it is.
detail::input_plan with_all_fields(detail::input_plan plan);

/// Throws input_error where a run has selected a field that is not among the names it has `met`.
void check_fields_met(const detail::input_plan& plan, const std::vector<std::string>& met);

}  // namespace twinfold::jsonl
