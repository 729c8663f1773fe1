// Reads plans from files. These throw input_error, and leave it to the simulator to find out
// whether the ops make a plan.
#pragma once
#include <string>
#include <string_view>

#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

struct stored_plan : op_orders {
  plan_options options = {};  ///< What the file has of them.
};

/// Rank r is on line r + 1.
stored_plan read_torch_csv(std::string_view text, const std::string& file);

stored_plan read_json_plan(std::string_view text, const std::string& file);

}  // namespace twinfold::detail
