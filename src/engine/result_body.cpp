#include "engine/result_body.hpp"

#include <utility>

namespace twinfold::detail {

result_body::result_body(table made, device where, statistics stats, context ctx)
    : ctx_(std::move(ctx)), made_(std::move(made)), where_(where), stats_(std::move(stats)) {
  if (where != device::gpu && !made_.is_on_disk)
    claim_for(made_.memory, context_state::of(ctx_).budget(), made_.bytes());
}

const table_view& result_body::on_host() const {
  if (where_ != device::gpu) return made_.view;
  if (has_copy_) return copy_.view;
  const std::lock_guard lock(copy_mutex_);
  if (!has_copy_) copy_ = copy_to_host(made_, context_state::of(ctx_));
  has_copy_ = true;
  return copy_.view;
}

std::size_t size_of(const result_body& body) { return body.size(); }
const statistics& stats_of(const result_body& body) { return body.stats(); }
bool is_on_host(const result_body& body) { return body.is_on_host(); }
const table_view& host_view_of(const result_body& body) { return body.on_host(); }

}  // namespace twinfold::detail
