#include "query/map/map_groups.hpp"

namespace twinfold::detail {

group_set map_groups(const plain_group_job& job, const table_input& rows, repeated_keys repeats,
                     const run_scope& scope) {
  return map_and_combine(job, rows, repeats, scope);
}

}  // namespace twinfold::detail
