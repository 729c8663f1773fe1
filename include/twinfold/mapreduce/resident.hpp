#pragma once
#include <memory>
#include <utility>

#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold {

/// An input that stays in the GPU's memory once a run with `device::gpu` has read it, so that later
/// such runs upload nothing. Other runs read the sources as usual, as do all that skip bad rows,
/// have ranks or find no room for it. The sources must not change. Copies share what is kept, and
/// the last one frees it.
template <class Record>
class resident {
 public:
  explicit resident(input<Record> records) : records_(std::move(records)) {}

  friend detail::job_input job_input_of(const resident& kept) {
    return {.plan = &plan_of(kept.records_), .kept = kept.kept_.get()};
  }

 private:
  input<Record> records_;
  std::shared_ptr<detail::kept_input> kept_ = detail::make_kept_input();
};

}  // namespace twinfold
