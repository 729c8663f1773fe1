#pragma once
#include <memory>

#include "query/finish/result_parts.hpp"

namespace twinfold::detail {

struct report_body {
  run_scope scope;
  statistics stats;
  std::shared_ptr<const group_query> query;
  finished_result result;  ///< After the query, which it views.
};

}  // namespace twinfold::detail
