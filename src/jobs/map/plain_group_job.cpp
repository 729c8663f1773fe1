#include "jobs/map/map_groups.hpp"

namespace twinfold::detail {

group_set map_groups(const plain_group_job& job, const table_input& rows, repeated_keys repeats,
                     const context& ctx) {
  return map_and_combine(job, rows, repeats, ctx);
}

}  // namespace twinfold::detail
